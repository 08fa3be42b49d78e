import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { JsonError, parseJson, tryParseJson } from '../../language/json/parse.js';
import { nodeAt, textOf } from '../../language/json/path.js';
import { compactJson, prettyJson } from '../../language/json/print.js';

test('key order, number spelling and odd keys survive a round trip', () => {
  const text = '{"b":1.50,"2":1E3,"1":12345678901234567890,"__proto__":"é<\\""}';
  expect(compactJson(parseJson(text))).toBe(text);
});

test('a byte order mark is ignored', () => {
  expect(parseJson('\uFEFF[1]\r\n').raw).toBe('[1]');
});

test.each([
  ['a. 1 ..b', 'x\n'],
  ['a.0', '[ 1.0 ]'],
  ['n', ''],
  ['a.2', undefined],
  ['a.-1', undefined],
  ['a.length', undefined],
  ['constructor', undefined],
])('the path %j reads %j', (path, text) => {
  const node = nodeAt(parseJson('{"a": [[ 1.0 ], {"b": "x\\n"}], "n": null}'), path);
  expect(node && textOf(node)).toBe(text);
});

test.each([
  ['', 'expected a value'],
  ['{"a": 1,\n}', 'line 2, column 1: expected a key in double quotes'],
  ['[1] // one', 'comments are not allowed'],
  ['{} {}', 'more text follows'],
  ['Sure, here it is', "unexpected 'Sure'"],
])('%j is refused with the place and the cause', (text, message) => {
  expect(() => parseJson(text)).toThrow(JsonError);
  expect(() => parseJson(text)).toThrow(message);
});

test('nesting stops at 64 levels, however deep the input goes', () => {
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  expect(parseJson(nested(64)).kind).toBe('array');
  expect(() => parseJson(nested(65))).toThrow('64 levels');
  expect(() => parseJson(nested(1_000_000))).toThrow('64 levels');
});

test('any value prints as JSON.stringify prints it', () => {
  fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 5, stringUnit: 'binary' }), (value) => {
      const node = parseJson(JSON.stringify(value, null, '\t'));
      expect(compactJson(node)).toBe(JSON.stringify(value));
      expect(prettyJson(node)).toBe(JSON.stringify(value, null, 2));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('exactly the texts that JSON.parse accepts are accepted', () => {
  const pieces = [...'{}[],:"\\-+.eE01 \n\t\v\u00a0\u2028/', '"a"', '"a":', 'true', 'null', '\\u00e9', '\\u0', '/**/'];
  const accepted = (text) => {
    try {
      return JSON.parse(text) !== undefined;
    } catch {
      return false;
    }
  };
  const noise = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 3 });
  fc.assert(
    fc.property(fc.json({ maxDepth: 2 }), fc.nat(), fc.nat(2), noise, (json, at, removed, inserted) => {
      const cut = at % (json.length + 1);
      const text = json.slice(0, cut) + inserted + json.slice(cut + removed);
      return (tryParseJson(text) !== undefined) === accepted(text);
    }),
    { seed: 1, numRuns: 3000 },
  );
});
