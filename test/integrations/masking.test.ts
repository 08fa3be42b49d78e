import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readCredential } from '../../integrations/credentials.js';
import { createMasker } from '../../integrations/masking.js';
import { configOf, failureOf, isolateEnvironment, scratchFolder } from '../support/model-calls.js';

isolateEnvironment();
const folder = scratchFolder();
const SECRET = 'plant3d-cr3dential';
const http = (extra) => ({
  connectors: [
    {
      name: 'a',
      type: 'http',
      http: { baseUrl: 'http://127.0.0.1', allowedMethods: ['GET'], allowedPaths: ['/'], ...extra },
    },
  ],
});
const maskerOf = (settings, secrets = []) => createMasker(configOf(settings, folder), secrets);

test.each([
  ['a provider key', { providers: { a: { type: 'openai', api_key: SECRET } } }],
  ['a provider key by reference', { providers: { a: { type: 'openai', api_key: 'env:PLANTED' } } }],
  ["a vendor's usual variable", {}, 'ANTHROPIC_API_KEY'],
  ['a header given by reference', http({ defaultHeaders: { 'X-Tenant': 'env:PLANTED' } })],
  ['a header with a telling name', http({ defaultHeaders: { 'X-Api-Key': SECRET } })],
  ['the token of a bearer header', http({ defaultHeaders: { 'X-Anything': `Bearer ${SECRET}` } })],
  ['a value expanded from a telling variable', http({ baseUrl: `http://127.0.0.1/bot${SECRET}` }), 'BOT_TOKEN'],
  ['a secretRef', http({ auth: { type: 'secret_ref_header', headerName: 'X', secretRef: 'env:PLANTED' } })],
  [
    'a client secret',
    http({ auth: { type: 'client_credentials', tokenUrl: 'http://127.0.0.1', clientId: 'a', clientSecret: SECRET } }),
  ],
  ["an MCP server's environment", { mcp_servers: { a: { command: 'a', env: { GITHUB_TOKEN: SECRET } } } }],
  ['a database password', { database: `postgres://me:${SECRET}@127.0.0.1/db` }],
  ['the secret key', { secret_key: SECRET }],
])('%s is masked', async (_, settings, ...rest) => {
  process.env[typeof rest[0] === 'string' ? rest[0] : 'PLANTED'] = SECRET;
  expect((await maskerOf(settings)).mask(`saw ${SECRET}.`)).toBe('saw [redacted].');
});

test('a delivery URL is masked, and so is its path alone', async () => {
  const url = 'http://127.0.0.1/services/T000/B000/abcdefgh';
  const { mask } = await maskerOf({ delivery_targets: { a: { type: 'slack', url } } });
  expect(mask(`${url} or /services/T000/B000/abcdefgh at 127.0.0.1`)).toBe('[redacted] or [redacted] at 127.0.0.1');
});

test('a credential file is read afresh, without its byte order mark and line end', async () => {
  const config = configOf({ secret_key: 'file:key.txt' }, folder);
  for (const key of ['first-key-1', 'second-key-2']) {
    await writeFile(join(folder, 'key.txt'), `\ufeff${key}\r\n`);
    expect(await readCredential('file:key.txt', folder)).toBe(key);
    expect((await createMasker(config, [])).mask(key)).toBe('[redacted]');
  }
});

test.each([
  ['env:NOT_SET', 'the environment variable NOT_SET is not set'],
  ['file:absent.txt', 'absent.txt does not exist'],
])('%s fails the call that reads it, but not masking', async (reference, message) => {
  expect((await failureOf(readCredential(reference, folder))).message).toContain(message);
  expect((await maskerOf({ secret_key: reference })).mask('text')).toBe('text');
});

test.each(['x', 'none', 'EMPTY', 'ollama', 'not-needed'])('the placeholder key %s is left alone', async (api_key) => {
  const { mask } = await maskerOf({ providers: { a: { type: 'openai', api_key, model: 'a-model' } } });
  expect(mask(`a-model says ${api_key}`)).toBe(`a-model says ${api_key}`);
});

test.each([
  ['4821', 'pin4821 is 4821', 'pin[redacted] is [redacted]'],
  ['737', 'code 737, order 17370', 'code [redacted], order 17370'],
  ['none', 'none', '[redacted]'],
  ['', 'anything', 'anything'],
])('the secure input "%s" turns "%s" into "%s"', async (secret, text, masked) => {
  expect((await maskerOf({}, [secret])).mask(text)).toBe(masked);
});

test.each([
  ['JSON', (text) => JSON.stringify(text).slice(1, -1)],
  ['JSON inside JSON', (text) => JSON.stringify(JSON.stringify(text)).slice(3, -3)],
  ['ASCII-only JSON', (text) => JSON.stringify(text).slice(1, -1).replace('é', '\\u00e9')],
  ['a URL', encodeURIComponent],
  ['a form', (text) => new URLSearchParams({ a: text }).toString().slice(2)],
  ['base64', (text) => Buffer.from(text).toString('base64')],
  ['base64url', (text) => Buffer.from(text).toString('base64url')],
])('a secret is masked when written as in %s', async (_, encode) => {
  const secret = 'pa"ss wé/rd+&???>>>';
  expect((await maskerOf({}, [secret])).mask(encode(secret))).toBe('[redacted]');
});

test.each(['a:', 'ab:', 'abc:'])('a secret is masked in base64 after the user name %s', async (user) => {
  const masked = (await maskerOf({}, [SECRET])).mask(Buffer.from(`${user}${SECRET}!`).toString('base64'));
  expect(masked).toMatch(/^.{0,6}\[redacted\].{0,5}$/);
});

test('overlapping secrets leave no part of either', async () => {
  const masker = await maskerOf({}, ['abcdef']);
  masker.add('defghi');
  expect(masker.mask('<abcdefghi>')).toBe('<[redacted]>');
});

test('a stream holds back only what may begin a secret', async () => {
  const stream = (await maskerOf({}, [SECRET])).stream();
  expect([stream.push('It is plant'), stream.push('ed. '), stream.end()]).toEqual(['It is ', 'planted. ', '']);
});

test('a stream gives the same text as masking the whole, however it is cut', async () => {
  const text = (maxLength) => fc.string({ unit: fc.constantFrom('a', 'b', ' '), maxLength });
  const property = fc.asyncProperty(
    fc.array(text(6), { maxLength: 3 }),
    fc.array(text(5), { maxLength: 30, size: 'max' }),
    async (secrets, pieces) => {
      const masker = await maskerOf({}, secrets);
      const stream = masker.stream();
      expect(pieces.map((piece) => stream.push(piece)).join('') + stream.end()).toBe(masker.mask(pieces.join('')));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 500 });
});
