import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { TemplateRenderError } from '../../language/template/errors.js';
import { parseTemplate, TemplateSyntaxError } from '../../language/template/parse.js';
import { renderTemplate } from '../../language/template/render.js';

const DATA = '{"rows":[{"kg":1.20},{"kg":3}],"name":"Zoë","none":null,"case":7,"map":{"b":1,"2":2,"__proto__":3}}';
const render = (source) => renderTemplate(source, DATA);

test.each([
  ['{{~ t = 0; for p in data.rows; t = t + p.kg; end ~}} {{ json({ kg: t }) }}', '{"kg":4.20}'],
  ['a\n  {{~ 1 ~}}  \r\n b \n {{- 2 -}} \n c', 'a\n1 b2c'],
  ['{{ for n in 1..3 }}{{ if n == 1 }}a{{ else if n == 2 }}b{{ else }}c{{ end }}{{ end }}', 'abc'],
  ['{{ \'}}\' + "\\u00e9\\n" }}{{ json({a:{end:1}})}}', '}}é\n{"a":{"end":1}}'],
  ["{{ x = [\n1, # it's one\n2,\n]\ny = x[0] +\nx[-1] # sum }}{{ y }}", '3'],
  ["{{ data.case }} {{ data['name'].size }} {{ data.rows.size }} [{{ data.none }}]", '7 3 2 []'],
  ["{{ o = {z: 1}; o['a'] = 2; o.z = [0]; o.z[0] = 3; o.z[1] = 4; o }}", '{"z":[3,4],"a":2}'],
  ['{{ 1 + 2 * 3 }} {{ 7 / 2 }} {{ -7 // 2 }} {{ 7 % 4 }} {{ 0.1 + 0.2 }}', '7 3.5 -3 3 0.30000000000000004'],
  ['{{ data.rows[0].kg * 0.1 }} {{ data.case / 3 }}', '0.120 2.3333333333333333333333333333'],
  ["{{ 0 && '' }} {{ null || false }} {{ false && nothing }} {{ !data.none ? 1 : 2 }}", 'true false false 1'],
  ["{{ 7 == '7' }} {{ true == 'true' }} {{ '10' < 9 }} {{ data.case == 7.0 }}", 'true true true true'],
  ["{{ null == '' }} {{ null < 1 }} {{ null >= 1 }} {{ json(null + 1) }} {{ null + 'a' }}", 'false false false null a'],
  ["{{ data.none?.a.b ?? 'x' }}{{ data?.other ?? 'y' }} {{ false ?? 1 }}", 'xy false'],
  ['{{ i = 0; while true; i = i + 1; if i == 2; continue; end; if i > 3; break; end; i; end }}', '13'],
  ["{{ json(get(data, 'none', 1)) }} {{ get(data, 'constructor', 2) }}", 'null 2'],
  ["{{ number(' 1,234.50 ') }} {{ number('(5)') }} {{ number('1e3') }} {{ round('-2.5', 0) }}", '1234.50 -5 1000 -3'],
  ["{{ '1.255' | round 2 | json }} {{ 1.5 | round(3) }}", '1.26 1.5'],
  ['{{ a = [1]; for x in a; a = append(a, x); end; a }}', '[1,1]'],
  ['{{ keys(data.map) }} {{ json(data.map) }}', '["2","__proto__","b"] {"b":1,"2":2,"__proto__":3}'],
  ["{{ date(86400000) }} {{ date(' 2026/3/9') }} {{ date('9/3/26') }}", '1970-01-02 2026-03-09 2026-03-09'],
  ['{{ for i in 1..10000; end; for i in 1..10000; end; i }}', '10000'],
])('%j renders %j', (source, output) => {
  expect(render(source)).toBe(output);
});

test('a long chain of operators is not deep nesting', () => {
  expect(render(`{{ 0${' + 1'.repeat(20_000)} }}`)).toBe('20000');
});

test.each([
  [' ', 'blank', 0],
  ['a {{ 1', "'{{' is never closed", 2],
  ["{{ 'a }}", 'string is never closed', 3],
  ['{{ if true }}a', "has no 'end'", 3],
  ['{{ end }}', 'belongs to no', 3],
  ['{{ break }}', 'outside any loop', 3],
  ['{{ jsno(1) }}', "Did you mean 'json'?", 3],
  ['{{ 1 | string.upcase }}', "unknown function 'string'", 7],
  ["{{ get(data, 'a') }}", 'get(object, key, default)', 3],
  ["{{ include 'x' }}", 'not supported', 3],
  ['{{ date = 1 }}', 'read-only', 3],
  ['{{ for data in [] }}{{ end }}', 'read-only', 7],
  ['{{ ${x} }}', "only its input, 'data'", 3],
  ['{{ 1 2 }}', "found '2'", 5],
])('%j is refused when loading', (source, message, offset) => {
  expect(() => parseTemplate(source)).toThrow(
    expect.objectContaining({ message: expect.stringContaining(message), offset }),
  );
});

test.each(['(', '[', '!', '{a:', 'if 1;', '1 ? 1 : ', 'json | '])('endless nesting of %j is refused', (opener) => {
  expect(() => parseTemplate(`{{ ${opener.repeat(20_000)} }}`)).toThrow(TemplateSyntaxError);
});

test.each([
  ['\n{{ 1; data.nmae }}', "at line 2, column 7 of the template: an object has no member 'nmae'. Did you mean 'name'?"],
  ['{{ total }}', "'total' is not defined"],
  ['{{ data.none.a }}', "null has no member 'a'"],
  ['{{ data.rows[2] }}', 'no item 2 in an array of size 2'],
  ['{{ data.rows[0].kg = 1 }}', 'read-only'],
  ['{{ append(keys(data), 1) }}', 'read-only'],
  ["{{ number('not approved') }}", "'not approved' is not a number"],
  ["{{ number('1,5') }}", 'not a number'],
  ["{{ date('30/2/2026') }}", 'not a date'],
  ['{{ 1 / 0 }}', 'division by zero'],
  ['{{ [] == [] }}', 'cannot be compared'],
  ['{{ for i in 1..100; for j in 1..100; end; end }}', '10,000 times'],
  ['{{ a = 1..10000; append(a, 1) }}', '10,000 items'],
  ['{{ n = 2; while true; n = n * n; end }}', 'too large'],
  ["{{ s = 'x'; while true; s = s + s; end }}", 'a text is larger than 4 MiB'],
  ["{{ s = '中'; for i in 1..20; s = s + s; end; s; s }}", 'the output is larger than 4 MiB'],
  ['{{ a = []; append(a, a) }}', 'contains itself'],
  ["{{ a = ['some words to repeat']; for i in 1..60; a = [a, a]; end; a }}", 'larger than 4 MiB'],
  ["{{ s = 'x'; for i in 1..21; s = s + s; end; while s > 'a'; end }}", '5,000,000 steps'],
])('%j fails when run', (source, message) => {
  expect(() => render(source)).toThrow(/^transform template evaluation failed/);
  expect(() => render(source)).toThrow(message);
});

test('the template and its input are checked first', () => {
  expect(() => renderTemplate('x'.repeat(256 * 1024 + 1), '1')).toThrow('256 KiB');
  expect(() => renderTemplate('x', 'prose')).toThrow('the input is invalid JSON');
  expect(() => renderTemplate('x', `"${'x'.repeat(4 * 1024 * 1024)}"`)).toThrow('the input is larger than 4 MiB');
});

test('generated programs agree with JavaScript, whose precedence is the same', () => {
  const joined = (part, ...operators) =>
    fc
      .array(fc.tuple(fc.constantFrom(...operators), part), { minLength: 1, maxLength: 3 })
      .map((pairs) => pairs.flat().slice(1).join(' '));
  const { sum, condition } = fc.letrec((tie) => ({
    term: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom('0', '1', '2', '-3', 'x', 'i', 'data.n'),
      tie('sum').map((inner) => `(${inner}) % 7`),
      fc.tuple(tie('condition'), tie('term'), tie('term')).map(([c, a, b]) => `(${c} ? ${a} : ${b})`),
    ),
    sum: joined(tie('term'), '+', '-', '*'),
    condition: joined(
      fc.tuple(tie('term'), fc.constantFrom('<', '<=', '==', '!=', '>'), tie('term')).map((parts) => parts.join(' ')),
      '&&',
      '||',
    ),
  }));
  fc.assert(
    fc.property(condition, sum, sum, fc.constantFrom('break', 'continue'), (when, a, b, jump) => {
      const template = `{{ x = 1; for i in 1..4; if ${when}; x = (${a}) % 9; ${jump}; end; ${b} }},{{ end; x }}`;
      const script = `let x = 1, out = ''; for (const i of [1, 2, 3, 4]) {
        if (${when}) { x = (${a}) % 9; ${jump}; } out += (${b}) + ','; } return out + x;`;
      expect(renderTemplate(template, '{"n":5}')).toBe(new Function('data', script)({ n: 5 }));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('any code gives text or one of the template errors', () => {
  const values = [
    'data',
    'data.rows',
    'null',
    'true',
    '0',
    '-1',
    '1.5',
    '1e300',
    'data.case',
    "''",
    "'9'",
    '[1]',
    '{}',
  ];
  const operators = '+ - * / // % .. < == ?? &&'.split(' ');
  const value = fc.constantFrom(...values);
  const wellFormed = fc.oneof(
    fc.tuple(value, fc.constantFrom(...operators), value).map((parts) => parts.join(' ')),
    fc.tuple(fc.constantFrom('json', 'number', 'keys', 'date'), value).map(([f, a]) => `${f}(${a})`),
    fc.tuple(fc.constantFrom('round', 'append'), value, value).map(([f, a, b]) => `${f}(${a}, ${b})`),
    fc.tuple(value, value, fc.constantFrom('', '= 1')).map(([a, b, rest]) => `x = ${a}; x[${b}] ${rest}`),
  );
  const pieces = [...values, ...operators, ...'()[]{},.:;=|?\'"\\#~\n', '{{', '}}', 'if', 'else', 'end', 'for x in'];
  const soup = fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => parts.join(' '));
  fc.assert(
    fc.property(fc.oneof(wellFormed, soup), (code) => {
      try {
        return typeof render(`{{ ${code} }}`) === 'string';
      } catch (error) {
        return error instanceof TemplateSyntaxError || error instanceof TemplateRenderError;
      }
    }),
    { seed: 1, numRuns: 3000 },
  );
});
