import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { inspectExpressions } from '../../language/expression/inspect.js';
import {
  evaluateExpression,
  ExpressionError,
  interpolate,
  interpolateJson,
  isTruthy,
} from '../../language/expression/interpolate.js';

const variables = new Map(
  Object.entries({ name: 'Ada', n: ' 4 ', quote: 'say "hi"\n', nested: '${name}', 'steps.a.output': 'A' }),
);
const lookup = (name) => variables.get(name);

test.each([
  ['Hi ${ name }, ${Variables.steps.a.output}${unset}', 'Hi Ada, A'],
  ['$${name} ${} ${ } ${name', '${name} ${}  ${name'],
  ['${nested}', '${name}'],
  ['${1.50} ${TRUE}', '1.50 true'],
  ["${concat('a,(', \"b'\",\n UPPER(name))}", "a,(b'ADA"],
  ['${if(gt(n, 3), name, div(1, 0))}', 'Ada'],
  ['${and(1, name, 0)} ${or(0, unset, name)} ${and(0, div(1, 0))}', 'false true false'],
  ['${add(n, 1, 2)} ${sub(n)} ${sub(0)} ${div(1, 10)} ${mul(1e9, 1e8)}', '7 -4 0 0.1 100000000000000000'],
  ["${eq(add(0.1, 0.2), 0.3)} ${eq(n, '4.0')} ${eq(name, 'ada')} ${eq(unset, 0)}", 'true true false false'],
  ['${length(trim(n))} ${isblank(unset)} ${not(name)} ${lower(name)}', '1 true false ada'],
  ['"${json(quote)}"', '"say \\"hi\\"\\n"'],
  ["${urlencode('a b&é/(\ud800')}", 'a%20b%26%C3%A9%2F%28%EF%BF%BD'],
])('%j gives %j', (text, result) => {
  expect(interpolate(text, lookup)).toBe(result);
});

test.each([
  ['gt(name, 1)', "gt: non-numeric argument 'Ada'"],
  ['add(unset, 1)', 'non-numeric'],
  ['add(0x10, 1)', 'non-numeric'],
  ["add('1,000', 1)", 'non-numeric'],
  ['div(1, 0)', 'division by zero'],
  ['if(1, 2)', 'needs 3 arguments'],
  ['uper(name)', "Did you mean 'upper'?"],
  ['constructor(name)', 'unknown function'],
])('%s is an error, not a value', (body, message) => {
  expect(() => evaluateExpression(body, lookup)).toThrow(ExpressionError);
  expect(() => evaluateExpression(body, lookup)).toThrow(message);
});

test('endless nesting is refused', () => {
  const body = `${'not('.repeat(5000)}1${')'.repeat(5000)}`;
  expect(() => evaluateExpression(body, lookup)).toThrow('64 deep');
  expect(inspectExpressions(`\${${body}}`).problems).toEqual([{ message: expect.stringContaining('64 deep') }]);
});

test('blank, false, NaN and zero are the falsy texts', () => {
  expect(['', ' ', ' False ', 'NaN', '0.0', '-1e-10', 'no', '-1', 'null'].filter(isTruthy)).toEqual([
    'no',
    '-1',
    'null',
  ]);
});

test("a lookup's own error passes through", () => {
  const failing = () => {
    throw new RangeError('released');
  };
  expect(() => interpolate('${upper(x)}', failing)).toThrow(RangeError);
});

test('interpolated JSON stays valid, and its keys and numbers stay as written', () => {
  expect(interpolateJson('{"${name}": ["${quote}", 1.50], "1": null}', lookup)).toBe(
    '{"${name}":["say \\"hi\\"\\n",1.50],"1":null}',
  );
});

test('inspection finds variables and bad calls, in arms not taken too', () => {
  expect(inspectExpressions("$${no} ${if(true, variables.a, lenght(b))} ${gt(a)} ${add(1, 'c')}")).toEqual({
    variables: ['a', 'b'],
    problems: [
      { message: "unknown function 'lenght'", hint: "Did you mean 'length'?" },
      { message: 'gt needs 2 arguments, but has 1', hint: 'Separate the arguments with commas.' },
    ],
  });
});

test('placeholders are found exactly where a regex model finds them', () => {
  const model = (text) =>
    text
      .split(/(?<!\$)\$\{([^}]+)\}/)
      .map((part, index) => (index % 2 ? `<${part}>` : part.replaceAll('$${', () => '${')))
      .join('');
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom('$', '{', '}', '${', 'a'), maxLength: 14 }), (text) => {
      expect(interpolate(text, (name) => `<${name}>`)).toBe(model(text));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test('generated programs agree with JavaScript', () => {
  const models = {
    add: (a, b, c) => a + b + c,
    sub: (a, b, c) => a - b - c,
    mul: (a, b, c) => a * b * c,
    if: (a, b, c) => (a === 0 ? c : b),
  };
  const predicates = { lt: (a, b) => a < b, gte: (a, b) => a >= b, eq: (a, b) => a === b, or: (a, b) => a || b };
  const { program } = fc.letrec((tie) => ({
    program: fc.oneof(
      { maxDepth: 3 },
      fc.integer({ min: -3, max: 3 }).map((value) => ({ source: `${value}`, value })),
      fc.constant({ source: 'variables.n', value: 4 }),
      fc
        .tuple(fc.constantFrom(...Object.keys(models)), tie('program'), tie('program'), tie('program'))
        .map(([f, ...args]) => ({
          source: `${f}( ${args.map((arg) => arg.source).join(',\n')})`,
          value: models[f](...args.map((arg) => arg.value)),
        })),
      fc.tuple(fc.constantFrom(...Object.keys(predicates)), tie('program'), tie('program')).map(([f, a, b]) => ({
        source: `if(${f}(${a.source}, ${b.source}), '1', "0")`,
        value: predicates[f](a.value, b.value) ? 1 : 0,
      })),
    ),
  }));
  fc.assert(
    fc.property(program, ({ source, value }) => Number(evaluateExpression(source, lookup)) === value),
    { seed: 1, numRuns: 500 },
  );
});

test('any text gives a result or an ExpressionError', () => {
  const unit = fc.constantFrom(...'(),\'" }1', '${', 'if(', 'div(', 'urlencode(', 'name', '\ud800');
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 12 }), (body) => {
      const text = `\${concat(${body})}`;
      inspectExpressions(text);
      try {
        return typeof interpolate(text, lookup) === 'string';
      } catch (error) {
        return error instanceof ExpressionError;
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
});
