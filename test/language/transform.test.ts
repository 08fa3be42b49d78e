import { expect, test } from '@jest/globals';
import { Decimal as Reference } from 'decimal.js';
import fc from 'fast-check';
import { readInstant } from '../../language/transform/instant.js';
import { applyTransform, resolveOp, TransformError } from '../../language/transform/transform.js';

const ROWS = '[{"team":"b","cost":1.10,"at":{"x":1,"y":2}},{"team":"a","cost":"2"},{"team":"b","cost":2.25}]';
const transformed = (input, parameters) => JSON.parse(applyTransform(input, parameters));

test.each([
  [{}, ' a ', ' a '],
  [{ op: ' Trim ' }, ' a ', 'a'],
  [{ op: 'uppercase' }, 'é', 'É'],
  [{ op: 'lowercase' }, 'É', 'é'],
  [{ op: 'count' }, 'a\n---\nb\n\n', '3'],
  [{ op: 'count_words' }, 'a  b\nc', '2'],
  [{ op: 'take', n: '2' }, 'a\n\nb', 'a\n'],
  [{ op: 'take_last', n: ' ', count: '0' }, 'a\nb', 'b'],
  [{ op: 'distinct' }, 'b\na\nb', 'b\na'],
  [{ op: 'reverse_lines' }, 'a\nb', 'b\na'],
  [{ op: 'split', delimiter: ',' }, 'a, b,', 'a\n---\nb'],
  [{ op: 'join', separator: "', '" }, 'a\n---\n\n---\nb', 'a, b'],
  [{ op: 'json_extract', json_path: '0.team' }, ROWS, '"b"'],
  [{ op: 'json_parse', path: 'body' }, '{"body":"{\\"a\\":[],\\"1\\":1.0}"}', '{\n  "a": [],\n  "1": 1.0\n}'],
  [{ op: 'sum' }, '1.50; 2', '3.50'],
  [{ operation: 'sum', field: 'cost' }, ROWS, '5.35'],
  [{ op: 'subtract' }, '["1,000.10", 1e2, 0.1]', '900.00'],
  [{ op: 'multiply' }, '0.8 100', '80.0'],
  [{ op: 'divide' }, '2|3', '0.6666666666666666666666666667'],
  [{ op: 'divide' }, '10.00 4', '2.50'],
  [{ op: 'divide' }, '100 0.5', '200'],
  [{ op: 'divide' }, '0.0 5', '0.0'],
  [{ op: 'divide' }, '80 3', '26.666666666666666666666666667'],
  [{ op: 'divide' }, '25 3', '8.333333333333333333333333333'],
  [{ op: 'divide', scale: '2' }, '-1 8', '-0.13'],
  [{ op: 'min', precision: '0' }, '2 1.50 1.5', '1.50'],
  [{ op: 'max' }, '9 10', '10'],
  [{ op: 'round', precision: '3' }, '1.5 9', '1.5'],
  [{ op: 'sum' }, '[1e-999999999, 5e-29]', '0.0000000000000000000000000001'],
  [{ op: 'template', template: '{{ data[1].team }}' }, ROWS, 'a'],
])('%j turns %j into %j', (parameters, input, output) => {
  expect(applyTransform(input, parameters)).toBe(output);
});

test.each([
  [{ op: 'upercase' }, '', "Did you mean 'uppercase'?"],
  [{ op: 'constructor' }, '', 'unknown transform op'],
  [{ op: 'json_extract' }, 'prose', 'the input is invalid JSON'],
  [{ op: 'json_extract', path: '$[0]' }, ROWS, "path '$[0]' was not found; write a path like"],
  [{ op: 'json_extract', sort_by: 'cost', order: 'down' }, ROWS, 'asc or desc'],
  [{ op: 'json_parse', path: '0.cost' }, ROWS, 'must hold a string'],
  [{ op: 'json_parse', path: '0.team' }, ROWS, "the string at '0.team' is invalid JSON"],
  [{ op: 'sum' }, '[]', 'no numbers'],
  [{ op: 'sum' }, '1 1e3', "'1e3' is not a number"],
  [{ op: 'sum' }, '["1,5"]', "'1,5' is not a number"],
  [{ op: 'sum' }, '79228162514264337593543950335 1', 'too large'],
  [{ op: 'sum' }, '1e999999999', 'too large'],
  [{ op: 'divide' }, '1 0.0', 'division by zero'],
  [{ op: 'round' }, '1', "'precision' is required"],
  [{ op: 'round', precision: '29' }, '1', '0 to 28'],
  [{ op: 'group_by', key: 'at', agg: 'count' }, ROWS, "index 1 has no 'at'"],
  [{ op: 'rss_extract_items' }, '<rss>', 'not XML'],
  [{ op: 'rss_extract_items' }, '<!DOCTYPE rss><rss/>', 'DTD'],
  [{ op: 'template', template: '{{ 1 + }}' }, '1', 'line 1, column 8'],
  [{ op: 'template', template: '{{ x }}' }, '1', /^transform template evaluation failed/],
])('%j fails on %j', (parameters, input, message) => {
  expect(() => applyTransform(input, parameters)).toThrow(TransformError);
  expect(() => applyTransform(input, parameters)).toThrow(message);
});

test('op names ignore case, dashes and underscores', () => {
  expect(['Group-By', 'groupby', 'nope'].map(resolveOp)).toEqual(['group_by', 'group_by', undefined]);
});

test('json_extract cuts an array only when asked to', () => {
  expect(transformed('[1,2,3,4,5,6,7]', { op: 'json_extract' })).toHaveLength(7);
  expect(transformed('[1,2,3,4,5,6,7]', { op: 'json_extract', n: '2' })).toEqual([1, 2]);
});

test('json_extract sorts, cuts and then projects', () => {
  const parameters = { op: 'json_extract', sort_by: 'cost', n: '2', fields: 'team, at.y, at.z' };
  expect(transformed(ROWS, parameters)).toEqual([{ team: 'b', at: { y: 2 } }, { team: 'a' }]);
});

test.each([
  ['asc', [10, '9', undefined], [2, 1, 0]],
  ['asc', ['9007199254740993', '9007199254740992'], [1, 0]],
  ['asc', ['2026-03-09T08:00:00', '2026-03-09T09:00:00+02:00'], [1, 0]],
  ['asc', [true, false], [1, 0]],
  ['DESC', ['a', 'B', 'A'], [1, 0, 2]],
])('sorting %s puts %j in the order %j', (order, keys, indexes) => {
  const rows = JSON.stringify(keys.map((key, index) => ({ key, index })));
  expect(transformed(rows, { op: 'json_extract', sort_by: 'key', order }).map((row) => row.index)).toEqual(indexes);
});

test.each([
  ['sum', 2, 3.35],
  ['count', 1, 2],
  ['avg', 2, 1.68],
])('group_by gives the %s of each key, in key order', (aggregate, a, b) => {
  expect(transformed(ROWS, { op: 'group_by', group_by: 'team', value: 'cost', aggregate, precision: '2' })).toEqual([
    { key: 'a', value: a },
    { key: 'b', value: b },
  ]);
});

test('RSS and Atom give items of the same shape', () => {
  const rss = `\uFEFF<?xml version="1.0"?><rss><channel><item><Title> A &amp; B </Title><atom:link href="self"/>
    <link>https://example.com/1</link><pubDate>Mon, 09 Mar 2026 02:05:00 EST</pubDate>
    <description><![CDATA[<p>Hi</p>]]></description></item></channel></rss>`;
  const atom = `<feed><entry><title>A &amp; B</title><link rel="self" href="self"/><link href="https://example.com/1"/>
    <updated>2026-03-09T07:05:00Z</updated><content>&lt;p>Hi&lt;/p></content></entry></feed>`;
  for (const feed of [rss, atom]) {
    expect(transformed(feed, { op: 'rss_extract_items', source_id: 'blog' })).toEqual([
      {
        source_id: 'blog',
        source_url: '',
        id: 'https://example.com/1',
        title: 'A & B',
        link: 'https://example.com/1',
        published_at: '2026-03-09T07:05:00.0000000+00:00',
        summary: '<p>Hi</p>',
      },
    ]);
  }
});

test('endlessly nested XML is an ordinary failure', () => {
  expect(() => applyTransform('<a>'.repeat(100_000), { op: 'rss_extract_items' })).toThrow(TransformError);
});

test.each([
  ['2026-03-09', '2026-03-09T00:00:00.0000000+00:00'],
  ['2026-03-09 07:05:01.25', '2026-03-09T07:05:01.2500000+00:00'],
  ['9 Mar 26 01:05 +0530', '2026-03-08T19:35:00.0000000+00:00'],
  ['Monday, March 9, 2026 7:05 PM', '2026-03-09T19:05:00.0000000+00:00'],
  ['2026-02-30', undefined],
  ['2026-03-09 07:05 IST', undefined],
  ['item 1', undefined],
])('the date %j is read as %j', (text, instant) => {
  expect(readInstant(text)).toBe(instant);
});

test('arithmetic agrees with decimal.js', () => {
  const Exact = Reference.clone({ precision: 100, rounding: Reference.ROUND_HALF_UP });
  const amount = fc
    .tuple(fc.integer().filter(Boolean), fc.nat(6))
    .map(([digits, scale]) => new Exact(digits).div(10 ** scale).toFixed(scale));
  const ops = fc.constantFrom(['sum', 'plus'], ['subtract', 'minus'], ['multiply', 'times'], ['divide', 'div']);
  fc.assert(
    fc.property(ops, amount, amount, fc.nat(8), ([op, method], a, b, precision) => {
      const result = applyTransform(`${a} ${b}`, { op, precision: String(precision) });
      return new Exact(a)[method](b).toDecimalPlaces(precision).equals(result);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
