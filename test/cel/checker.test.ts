import { describe, expect, test } from '@jest/globals';
import { checkText } from '../../language/cel/check-text.js';
import { printType } from '../../language/cel/print-type.js';
import { assuming, type Scope } from '../../language/cel/scope.js';
import * as t from '../../language/cel/types.js';
import { checked, scopeOf } from '../support/cel.js';

const line = t.objectOf({ sku: t.STRING, price: t.NUMBER, count: t.INTEGER, 'note?': t.STRING });
const names = {
  input: t.objectOf({
    order: t.STRING,
    amount: t.NUMBER,
    kind: t.oneOf('low', 'urgent'),
    due: t.DATE,
    lines: t.listOf(line),
    next: t.nullable(t.STRING),
    'note?': t.STRING,
    'rush?': t.BOOLEAN,
    'buyer?': t.objectOf({ name: t.STRING, 'age?': t.INTEGER }),
  }),
  skipped: t.nullable(t.objectOf({ id: t.STRING })),
  settings: t.objectOf({ mode: t.oneOf('dry') }),
  headers: t.mapOf(t.STRING),
  loose: t.ANY,
};

/** Each finding as its code and the source that it points at. */
function findingsOf(source: string) {
  const text = `\${{ ${source} }}`;
  return checked(source, names).findings.map(
    ({ code, offset, length }) => `${code} ${text.slice(offset, offset + length)}`,
  );
}

describe('ordinary expressions are accepted, and get their type', () => {
  test.each([
    ['sum(input.lines.map(l, l.price * l.count))', 'number'],
    ['size(input.lines) + 1', 'integer'],
    ['round(input.amount * 100, 0)', 'integer'],
    ["input.amount > 100 ? 'high' : 'low'", 'high | low'],
    ["input.amount > 100 ? {'a': 1} : {'a': 2.5, 'b': []}", '{a: number, b?: []}'],
    ["merge({'line1': 'a', 'item': 1}, {'line2': 'b', 'items': 2}).item", 'integer'],
    ["merge({'rate': 1}, {'date': input.due}).rate", 'integer'],
    ["merge({'price': 1}, {'price': 1, 'prize': 2}).prize", 'integer'],
    ['input.amount > 100 ? input.lines.map(l, l.sku) : []', '[string]'],
    ['input.lines.groupBy(l, l.sku).map(g, g.key)', '[string]'],
    ["{'low': 1, 'urgent': 9}[input.kind]", 'integer'],
    ["{'urgent': 9}[?input.kind].orValue(0)", 'integer'],
    ["input.due + duration('7d')", 'date'],
    ["input.due < '2027-01-01' ? input.due : '2027-01-01'", 'date'],
    ["now() > (input.amount > 1 ? now() : '2027-01-01')", 'boolean'],
    ["input.lines.map(l, l.count).join(', ')", 'string'],
    ["'due ' + input.due", 'string'],
    ["timestamp(input.due + 'T09:00:00Z')", 'timestamp'],
    ['input.note', 'string | null'],
    ["{'note': input.note}", '{note: string | null}'],
    ['input.?buyer.name', 'string | null'],
    ["skipped.?id.orValue('')", 'string'],
    ["settings.mode == 'live'", 'boolean'],
    ["headers['x-id']", 'string'],
    ['loose.a[0].b + 1', 'number'],
    ["type(loose) == string ? loose : ''", 'any'],
  ])('%s is %s', (source, type) => {
    expect(findingsOf(source)).toEqual([]);
    expect(printType(checked(source, names).type)).toBe(type);
  });
});

describe('a guard covers the rest of its expression', () => {
  test.each([
    'has(input.note) && size(input.note) > 0',
    "'note' in input && size(input.note) > 0",
    'input.next != null && size(input.next) > 0',
    'input.next == null || size(input.next) > 0',
    '!has(input.note) ? 0 : size(input.note)',
    '!(input.next == null || skipped == null) && input.next + skipped.id != input.order',
    'has(input.buyer.age) && input.buyer.age > size(input.buyer.name)',
    'has(skipped.id) ? skipped.id : input.order',
    'input.?note.hasValue() && size(input.note) > 0',
    "input.?note.orValue('') != '' && size(input.note) > 0",
    'input.?buyer.?age.orValue(0) >= 18 && input.buyer.age < 65',
    "input.note == 'x' && size(input.note) > 0",
    'input.note == input.order && size(input.note) > 0',
    '(has(input.note) ? true : false) && size(input.note) > 0',
    'input.lines.filter(l, has(l.note)).map(m, m.note.upper())',
    'input.lines.map(l, has(l.note), l.note.upper())',
    "input.lines.map(l, l.note).filter(n, n != null).join(', ')",
    'has(input.lines[0].note) && size(input.lines[0].note) > 0',
    "headers.link != null && headers.link.contains('next')",
  ])('%s', (source) => expect(findingsOf(source)).toEqual([]));

  test.each([
    ['size(input.note)', 'input.note'],
    ['skipped.id', 'skipped'],
    ['input.rush ? 1 : 2', 'input.rush'],
    ['has(input.note) || size(input.note) > 0', 'input.note'],
    ['has(input.note) ? 0 : size(input.note)', 'input.note'],
    ['size(input.note) > 0 && has(input.note)', 'input.note'],
    ['(has(input.note) || has(input.next)) && size(input.note) > 0', 'input.note'],
    ['has(input.buyer) && input.buyer.age > 1', 'input.buyer.age'],
    ['input.?buyer.?age.orValue(0) < 18 && input.buyer.name != input.order', 'input.buyer'],
    ["input.note != 'x' && size(input.note) > 0", 'input.note'],
    ['input.lines.all(l, has(l.note) && input.lines.all(l, size(l.note) > 0))', 'l.note'],
    ['has(input.lines[0].note) && size(input.lines[1].note) > 0', 'input.lines[1].note'],
    ['input.lines.map(l, l.note).join()', 'input.lines.map(l, l.note)'],
    ['input.lines.sortBy(l, l.note)', 'l.note'],
  ])('%s is not guarded', (source, at) => expect(findingsOf(source)).toEqual([`maybe_absent ${at}`]));
});

describe('guards between expressions', () => {
  const proofOf = (source: string) => checked(source, names);
  const withStep = (condition: string): Scope => {
    const type = t.objectOf({ id: t.STRING });
    const step = { type: t.nullable(type), refinements: [{ guards: proofOf(condition).whenTrue, type }] };
    const scope = scopeOf(names);
    return { ...scope, lookup: (name) => (name === 'step' ? step : scope.lookup(name)) };
  };

  test.each([
    ["input.kind == 'low'", 'input.kind=="low"', true],
    ['input.amount > 1 || has(input.note)', '(input.amount > 1) || input.note != null', true],
    ['input.amount > 1', 'has(input.note) && input.amount > 1', true],
    ["input.kind != 'low'", "!(input.kind == 'low')", true],
    ['input.lines.exists(a, a.count > 1)', 'input.lines.exists(a,a.count > 1)', true],
    ['input.amount > 1', 'input.amount > 0', false],
    ['input.amount > 1', 'has(input.note) || input.amount > 1', false],
    ['input.amount > 1 && has(input.note)', 'input.amount > 1', false],
    ['input.amount > 1 || has(input.note)', '!(input.amount > 1 && has(input.note))', false],
  ])('a step that runs if %s has run under %s: %s', (own, reader, hasRun) => {
    const { findings } = checkText('${{ step.id }}', assuming(withStep(own), proofOf(reader).whenTrue));
    expect(findings.length === 0).toBe(hasRun);
  });

  test('what a false condition proves covers what comes after it', () => {
    const after = assuming(scopeOf(names), proofOf('!has(input.buyer.age)').whenFalse);
    expect(printType(checkText('${{ input.buyer }}', after).type)).toBe('{name: string, age: integer}');
  });

  test('it tells what it reads', () => {
    const { reads } = checked("has(skipped.id) && input['lines'][0].sku in input.lines.map(l, l.sku + loose)", names);
    expect(reads).toEqual([['skipped', 'id'], ['input', 'lines'], ['input', 'lines'], ['loose']]);
  });
});

describe('a mistake is refused where it stands, with its fix', () => {
  test.each([
    ['inptu.order', 'unknown_name inptu', "Did you mean 'input'?"],
    ['amount > 1', 'unknown_name amount', "Did you mean 'input.amount'?"],
    ['input.kind == urgent', 'unknown_name urgent', 'If it is text, quote it.'],
    ['{sku: input.order}', 'unknown_name sku', "{'sku': ...}"],
    ['steps.triage', 'unknown_name steps', 'by its id alone'],
    ['input.amonut', 'unknown_field amonut', "Did you mean 'amount'?"],
    ['has(input.nite)', 'unknown_field nite', "Did you mean 'note'?"],
    ["input.?nite.orValue('')", 'unknown_field nite', "Did you mean 'note'?"],
    ["input['nite']", "unknown_field 'nite'", "Did you mean 'note'?"],
    ["'nite' in input", "unknown_field 'nite'", "Did you mean 'note'?"],
    ['input.age', 'unknown_field age', "Did you mean 'buyer.age'?"],
    ['input.lines.map(l, l.skuu)', 'unknown_field skuu', "Did you mean 'sku'?"],
    ['input.lines.length', 'unknown_field length', 'size(input.lines)'],
    ['input.lines.sku', 'unknown_field sku', 'input.lines.map(x, x.sku)'],
    ["toCsv(input.lines, ['sku', 'prize'])", "unknown_field 'prize'", "Did you mean 'price'?"],
    ["{'low': 1, 'urgnet': 9}[input.kind]", 'unknown_field input.kind', "Did you mean 'urgnet'?"],
    ["input.lines.map(l, merge(l, {'prise': 1}))", "unknown_field 'prise'", "Did you mean 'price'?"],
    ["input.lines.map(l, merge({'nore': ''}, l))", "unknown_field 'nore'", "Did you mean 'note'?"],
    ["input.amount > 1 ? {'status': 1} : {'statsu': 2}", "unknown_field 'statsu'", "Did you mean 'status'?"],
    ["input.?buyer.orValue({'nane': ''})", "unknown_field 'nane'", "Did you mean 'name'?"],
    ["input.lines.keyBy(l, input.kind)[?'lwo']", "unknown_field 'lwo'", "Did you mean 'low'?"],
    ['input.order > 100', 'type_mismatch >', 'Nothing is coerced'],
    ["'Total: ' + input.amount", 'type_mismatch +', 'string()'],
    ["input.due + '7 days'", 'type_mismatch +', "duration('7d')"],
    ["input.order + duration('1d')", 'type_mismatch +', 'timestamp()'],
    ['input.due < input.order', 'type_mismatch <', 'date()'],
    ['!input.lines', 'type_mismatch input.lines', 'size(x) > 0'],
    ['input.note || true', 'type_mismatch input.note', 'orValue()'],
    ["input.lines.map(l, l.sku).contains('a')", 'type_mismatch contains', 'value in list'],
    ['sum(input.lines)', 'type_mismatch input.lines', ''],
    ['date(now() - now())', 'type_mismatch now() - now()', 'Add it to a time'],
    ['round()', 'type_mismatch round', 'round(number, integer)'],
    ["(input.amount > 1 ? 1 : 'a') + 1", 'type_mismatch +', ''],
    ["input.kind == 'urgnet'", "impossible_comparison 'urgnet'", "Did you mean 'urgent'?"],
    ["'Low' != input.kind", "impossible_comparison 'Low'", "Did you mean 'low'?"],
    ["input.kind in ['low', 'high']", "impossible_comparison 'high'", ''],
    ["input.kind.upper() == 'low'", "impossible_comparison 'low'", "Did you mean 'LOW'?"],
    ["settings.mode == 'dyr'", "impossible_comparison 'dyr'", ''],
    ["input.amount == '100'", 'impossible_comparison ==', 'Nothing is coerced'],
    ['input.order.lowr()', 'invalid_expression lowr', "Did you mean 'lower'?"],
    ['input.lines.fliter(l, l.count > 1)', 'invalid_expression fliter', "Did you mean 'filter'?"],
    ['input.order.toLowerCase()', 'invalid_expression toLowerCase', "Did you mean 'lower'?"],
    ["input.kind = 'low'", 'invalid_expression =', 'Compare with ==.'],
    ['true and false', 'invalid_expression and', '&&'],
    ['input?.note', 'invalid_expression .', '`.?`'],
    ['input.lines.map(l => l.sku)', 'invalid_expression =', 'list.map(x, x.id)'],
    ['input.lines.sortBy(l.price)', 'invalid_expression sortBy', 'list.sortBy(x, ...)'],
    ["input.order.matches('(?=a)')", "invalid_expression '(?=a)'", ''],
    ["duration('7 days')", "invalid_expression '7 days'", ''],
    ["formatTime(now(), '%F', 'Europe/Olso')", 'invalid_expression formatTime', ''],
    ["formatTime(now(), 'YYYY-MM-DD')", "invalid_expression 'YYYY-MM-DD'", ''],
  ])('%s', (source, finding, fix) => {
    expect(findingsOf(source)).toEqual([finding]);
    expect(checked(source, names).findings[0]?.hint ?? '').toContain(fix);
  });

  test('all are reported at once, and none twice', () => {
    expect(findingsOf('size(inpt.lines.map(l, l.sku)) + input.amout > 1 && skipped.di')).toEqual([
      'unknown_name inpt',
      'unknown_field amout',
      'maybe_absent skipped',
      'unknown_field di',
    ]);
  });

  test('a value must fit where it is used', () => {
    expect(checked('input.order', names, t.BOOLEAN).findings).toMatchObject([
      { code: 'type_mismatch', message: '`input.order` must be a boolean, but is a string.' },
    ]);
    expect(checkText('${{ input.amount }} > 1', scopeOf(names), t.BOOLEAN).findings).toMatchObject([
      { code: 'type_mismatch', hint: expect.stringContaining('Put all of it inside') },
    ]);
    expect(checkText('Dear ${{ input.note }}', scopeOf(names)).findings).toMatchObject([
      { code: 'maybe_absent', offset: 9 },
    ]);
  });

  test.each(['${input.order}', '{{ input.order }}', '${{input.order}', '${steps.skipped.output}'])(
    '%s is not left in the text',
    (written) => {
      expect(checkText(`Order ${written}`, scopeOf(names)).findings).toMatchObject([
        { code: 'invalid_expression', offset: 6 },
      ]);
    },
  );

  test('braces that name nothing in scope are text', () => {
    expect(checkText('echo ${HOME} {{ name }} {"input": {"a": 1}}', scopeOf(names)).findings).toEqual([]);
  });

  test.each([
    `${'('.repeat(200)}1${')'.repeat(200)}`,
    `${'!'.repeat(4000)}true`,
    `1${'+1'.repeat(500)}`,
    `'${'a'.repeat(5000)}'`,
  ])('an expression that is too long or too deep is refused (%#)', (source) =>
    expect(checked(source).findings).toMatchObject([{ message: expect.stringContaining('at most') }]),
  );
});
