import { expect, test } from '@jest/globals';
import { redact } from '../../api/aevatar/redaction.js';

test.each([
  ['sent Bearer abc.def-1 and Basic YW5uOnB3', 'sent Bearer [redacted] and Basic [redacted]'],
  ['got eyJhbGc.eyJzdWIi.c2ln back', 'got [redacted] back'],
  ['a -----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY----- b', 'a [redacted] b'],
  ['sha256=9f86d0 from ann.lee+x@mail.example.com.', 'sha256=[redacted] from [redacted].'],
  ['Cookie: a=1; b=2\nAccept: text/html', 'Cookie: [redacted]\nAccept: text/html'],
  ['https://ann:pw@host/x?access_token=t0&page=2', 'https://[redacted]@host/x?access_token=[redacted]&page=2'],
  ['DB_PASSWORD="a b" PORT=5', 'DB_PASSWORD=[redacted] PORT=5'],
  ['cut short: {"token": "t0", "a', 'cut short: {"token": [redacted], "a'],
  [
    '[{"id": 12345678901234567891, "User-ID": {"a": ["}"]}, "b": "{\\"secret\\":1}"}]',
    '[{"id": 12345678901234567891, "User-ID": "[redacted]", "b": "{\\"secret\\":\\"[redacted]\\"}"}]',
  ],
  ['{"max_tokens": 5, "note": "a basic plan"}', '{"max_tokens": 5, "note": "a basic plan"}'],
])('%j is shown as %j', (text, shown) => {
  expect(redact(text)).toBe(shown);
});

test.each(['a', 'a.', 'eyJ', 'a@', '://', 'a=', '['])('a megabyte of %j holds nothing private and is kept', (piece) => {
  const text = piece.repeat(1_000_000 / piece.length);
  expect(redact(text) === text).toBe(true);
});
