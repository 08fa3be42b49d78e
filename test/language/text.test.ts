import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseDelimiter, parseList, SEPARATOR, splitItems } from '../../language/items.js';
import { compileRegex, RegexError } from '../../language/regex.js';
import { containsIgnoringCase, equalsIgnoringCase, lower, upper, utf8Length } from '../../language/text.js';

describe('text', () => {
  test('case mapping is one character to one, wherever the character stands', () => {
    expect(upper('straße é ﬁ 𐐨')).toBe('STRAßE É ﬁ 𐐀');
    expect(lower('İSTANBUL ΟΔΟΣ')).toBe('İstanbul οδοσ');
    expect(equalsIgnoringCase('οδος', 'ΟΔΟΣ')).toBe(true);
    expect(equalsIgnoringCase('straße', 'STRASSE')).toBe(false);
    expect(containsIgnoringCase('All Done.', 'DONE')).toBe(true);
  });

  test('the UTF-8 length is the one Node computes', () => {
    const texts = fc.string({ unit: fc.oneof(fc.string({ unit: 'binary', maxLength: 1 }), fc.constant('\ud800')) });
    fc.assert(
      fc.property(texts, (text) => utf8Length(text) === Buffer.byteLength(text)),
      { seed: 1 },
    );
  });
});

describe('items', () => {
  test.each([
    ['[]', undefined, []],
    [' ["[x]", " \'a\' ", [1, 2], 1.50, null, " "] ', undefined, ['[x]', " 'a' ", '[1, 2]', '1.50']],
    ['[draft] a\n---\nb', undefined, ['[draft] a', 'b']],
    ['| a |\n|---|\n----\nx --- y\r\n---\r\nb', SEPARATOR, ['| a |\n|---|\n----\nx --- y', 'b']],
    ['---\na\n---\n---\nb---c\n---', SEPARATOR, ['a', 'b---c']],
    ['a --- b---c\n---\nd', '---', ['a', 'b', 'c', 'd']],
    ['a b  c', ' ', ['a', 'b', 'c']],
    ['a\nb', '\n', ['a', 'b']],
    ['a\r\nb\r\n\r\nc', '\\n\\n', ['a\r\nb', 'c']],
    ['a===b\n===\nc', '\n===\n', ['a===b', 'c']],
    ['a.b, ,c', ', ', ['a.b', 'c']],
  ])('%j split at %j is %j', (text, delimiter, items) => {
    expect(splitItems(text, delimiter, SEPARATOR)).toEqual(items);
  });

  test.each([
    [undefined, '\n'],
    [', ', ','],
    ["', '", ', '],
    ['\\t', '\t'],
    ["''", '\n'],
  ])('the delimiter %j means %j', (written, meant) => {
    expect(parseDelimiter(written)).toBe(meant);
  });

  test('a list is a JSON array or loosely written', () => {
    expect(parseList('["a,b", 2]')).toEqual(['a,b', '2']);
    expect(parseList('[a, \'b\';\r\n "c",, d ]')).toEqual(['a', 'b', 'c', 'd']);
  });
});

describe('regexes', () => {
  test.each([
    ['\\d{3}', 'order 123', true],
    ["(?<year>\\d{4})-(?'month'\\d\\d)", '2026-03', true],
    ['^[\\u4e00-\\u9fff]+\\Z', '中文\n', true],
    ['^\\\\Z$', '\\Z', true],
    ['(?i)^ok$', 'OK', true],
    ['^(a+)+$', `${'a'.repeat(200)}!`, false],
  ])('%s is matched as written', (pattern, text, matches) => {
    expect(compileRegex(pattern).test(text)).toBe(matches);
  });

  test.each([
    ['a(?=b)', 'look-around'],
    ['(?<!a)b', 'look-around'],
    ['(?<=a)(?<n>b)', 'look-around'],
    ['(a)\\1', 'back-reference'],
    ['(?<a>x)\\k<a>', 'back-reference'],
    ['(a', 'missing closing )'],
  ])('%s is refused, naming the cause', (pattern, cause) => {
    expect(() => compileRegex(pattern)).toThrow(RegexError);
    expect(() => compileRegex(pattern)).toThrow(cause);
  });
});
