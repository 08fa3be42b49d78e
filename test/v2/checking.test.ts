import { describe, expect, test } from '@jest/globals';
import { checkPlan } from '../../language/v2/check/file.js';
import { NO_SURROUNDINGS } from '../../language/typed/finding.js';
import { check, resultOf } from './marked.js';

describe('names', () => {
  test('a step sees those above it, in its own list and in the lists around it', () => {
    const { messages } = check(`
      steps:
        - { id: a, type: set, value: '@{{ «unknown_name»b }}' }
        - id: b
          type: group
          steps:
            - { id: inner, type: set, value: '@{{ [a, «unknown_name»b] }}' }
        - id: c
          type: parallel
          steps:
            - { id: left, type: set, value: '@{{ «unknown_name»inner }}' }
            - { id: right, type: set, value: '@{{ «unknown_name»left }}' }
      output: @{{ [c.left, «unknown_name»right] }}`);
    expect(messages).toEqual([
      "The step 'b' has not run yet",
      "The step 'b' has no value until it has ended",
      "The step 'inner' is inside 'b', and cannot be read from outside",
      "The step 'left' runs at the same time as this one",
      "The step 'right' is inside 'c', and cannot be read from outside",
    ]);
  });

  test('item, index, state, collected and error exist only in their places', () => {
    check(`
      steps:
        - id: a
          type: each
          in: [1]
          as: n
          output: @{{ [n, index, «unknown_name»item, «unknown_name»state] }}
          on_error: { output: '@{{ [error.code, error.«unknown_field»step, «unknown_name»n] }}' }
        - id: b
          type: repeat
          max: 2
          output: @{{ [index, «unknown_name»state, «unknown_name»collected, «unknown_name»error] }}`);
  });

  test('run and last_run have their fields, and the last output has the declared type', () => {
    check(`
      returns: { cursor: string }
      steps:
        - { id: a, type: set, value: '@{{ [run.id, run.url, run.started_at, run.subject, run.headers] }}' }
        - { id: b, type: set, value: 'After @{{ «maybe_absent»last_run.output.cursor }}' }
        - { id: c, type: set, value: '@{{ last_run.?output.?«unknown_field»cursr }}' }
      output:
        cursor: @{{ last_run.?output.?cursor.orValue('') }}`);
  });

  test("an undo reads its step's value, which is there even if the step has an `if`", () => {
    check(`
      input: { pays: boolean }
      steps:
        - id: pay
          type: http
          if: @{{ input.pays }}
          connector: shop
          method: POST
          returns: { id: string }
          undo: { type: http, connector: shop, method: DELETE, path: '/@{{ pay.body.id }}/@{{ pay.body.«unknown_field»di }}' }`);
  });

  test("a near miss of an argument's name in JavaScript is refused", () => {
    check('steps: [{ id: a, type: code, args: { amount: 1 }, code: return args.«unknown_field»amuont * 2 }]');
  });
});

describe("each step's value", () => {
  test.each([
    ['type: set, value: { a: 1, b: [x, y] }', '{a: integer, b: [x | y]}'],
    ['type: llm, prompt: Hi', 'string'],
    ['type: llm, prompt: Hi, returns: [date]', '[date]'],
    ['type: tool, tool: t', 'any'],
    ['type: http, connector: c, returns: number', '{status: integer, headers: {*: string}, body: number}'],
    ['type: http, connector: c, accept: [404]', '{status: integer, headers: {*: string}, body?: any}'],
    ['type: code, code: return 1', 'any'],
    [
      'type: approval, value: 1',
      '{approved: boolean, value: integer, by?: string, feedback?: string, timed_out: boolean}',
    ],
    ['type: ask', 'string'],
    ['type: wait, for: 1s', 'null'],
    ['type: wait, signal: go, returns: boolean', 'boolean'],
    ['type: notify, target: ops, message: Hi', 'null'],
    ["type: each, in: [1.5], output: '@{{ item }}'", '[number]'],
    ['type: repeat, max: 2, collect: [1]', '[integer]'],
    ['type: repeat, max: 2, until: false, output: 1, on_max: continue', '{value: integer, exhausted: boolean}'],
    ['type: parallel, steps: [{ id: b, type: ask }, { id: c, type: set, value: 1 }]', '{b: string, c: integer}'],
    ['type: parallel, first: true, steps: [{ id: b, type: ask }, { id: c, type: ask }]', 'string'],
    ['type: group, steps: [{ id: b, type: ask }]', 'string'],
    ['type: finish, output: 1', 'integer'],
  ])('{%s} gives %s', (keys, type) => {
    expect(resultOf(`steps: [{ id: a, ${keys} }]`)).toBe(type);
  });

  test('an edit may be any text where text was written, but keeps to a declared choice', () => {
    const { plan } = check(`
      input: { level: low | high }
      steps:
        - { id: a, type: approval, edit: true, value: { reply: Thanks, level: '@{{ input.level }}', cc: [] } }`);
    expect(plan?.steps[0]?.v2).toMatchObject({
      editType: {
        fields: [
          { type: { kind: 'string' } },
          { type: { oneOf: ['low', 'high'] } },
          { type: { item: { kind: 'any' } } },
        ],
      },
    });
    expect(JSON.stringify(plan?.steps[0]?.v2).match(/oneOf/g)).toHaveLength(1);
  });
});

describe('types', () => {
  test('each key must have the type that it takes', () => {
    const { hints } = check(`
      input: { order: string, tags: [string], where: { city: string } }
      steps:
        - { id: a, type: ask, if: '@{{ «type_mismatch»input.order }}' }
        - { id: b, type: ask, if: «type_mismatch»input.order == 'a' }
        - { id: c, type: each, in: '@{{ «type_mismatch»input.where }}', output: 1 }
        - { id: d, type: repeat, max: '@{{ «type_mismatch»input.order }}', collect: «type_mismatch»1 }
        - { id: e, type: http, connector: c, query: { near: '@{{ «type_mismatch»input.where }}', tag: '@{{ input.tags }}' } }
        - { id: f, type: http, connector: c, path: '/tags/@{{ «type_mismatch»input.tags }}' }
        - { id: g, type: llm, prompt: '@{{ input.where }}', files: '@{{ «type_mismatch»input.order }}' }`);
    expect(hints[1]).toBe("If it is an expression, write ${{ input.order == 'a' }}.");
  });

  test('every way to end the run must give what `returns` says', () => {
    check(`
      input: { done: boolean }
      returns: { count: number, note?: string }
      steps:
        - { id: a, type: finish, if: '@{{ input.done }}', output: { count: «type_mismatch»'20' } }
        - { id: b, type: finish, if: '@{{ input.done }}', output: { count: 1, «unknown_field»ntoe: Hi } }
        - { id: «type_mismatch»c, type: ask }`);
  });

  test('a `set` may narrow a text or a number, which the run then checks', () => {
    check(`
      input: { text: string, n: number }
      steps:
        - { id: a, type: set, value: '@{{ input.text }}', returns: low | high }
        - { id: b, type: set, value: '@{{ input.n }}', returns: integer }
        - { id: c, type: set, value: «type_mismatch»hihg, returns: low | high }
        - { id: d, type: set, value: '@{{ «type_mismatch»input.text }}', returns: number }`);
  });

  test('`any` turns checking off for that value alone', () => {
    check(`
      input: { extra: any, n: number }
      steps: [{ id: a, type: set, value: '@{{ [input.extra.what.ever + 1, input.«unknown_field»m] }}' }]`);
  });

  test('one mistake gives one finding, however far its value goes', () => {
    check(`
      input: { n: number }
      steps:
        - { id: a, type: ask, if: '@{{ input.«unknown_field»m > 1 }}' }
        - { id: b, type: set, value: '@{{ input.«unknown_field»rows }}' }
        - { id: c, type: each, in: '@{{ b }}', output: '@{{ item.price * 2 }}' }
        - { id: d, type: set, if: '@{{ input.n > 1 }}', value: '@{{ a.upper() }} @{{ sum(c) }}' }`);
  });

  test('a type that doubles with every step is refused before it fills the memory', () => {
    const steps = Array.from({ length: 20 }, (_, n) => {
      const id = `${n === 14 ? '«too_deep»' : ''}s${n + 1}`;
      return `- { id: ${id}, type: set, value: { l: '@{{ s${n} }}', r: '@{{ s${n} }}' } }`;
    });
    check(`steps:\n- { id: s0, type: ask }\n${steps.join('\n')}`);
  });
});

describe('guards', () => {
  const OPTIONAL = `
      input: { n: number, note?: string }
      steps:
        - { id: extra, type: ask, if: '@{{ input.n > 1 }}' }`;

  test('a step with `if` and no `else` may be absent, though it can be passed on whole', () => {
    const { messages } = check(`${OPTIONAL}
        - { id: a, type: llm, prompt: 'Say @{{ «maybe_absent»extra }}' }
        - { id: b, type: set, value: { extra: '@{{ extra }}', note: '@{{ input.note }}' } }`);
    expect(messages[0]).toContain("an 'if' and no 'else'");
  });

  test("an `if` guards its step's keys, body and undo, but not its `else` or the next step", () => {
    check(`${OPTIONAL}
        - id: a
          type: group
          if: @{{ has(input.note) && extra != null }}
          else: @{{ «maybe_absent»extra.upper() }}
          lock: @{{ input.note }}
          steps: [{ id: b, type: set, value: '@{{ input.note + extra }}' }]
          undo: { type: set, value: '@{{ input.note + extra }}' }
        - { id: c, type: set, value: '@{{ «maybe_absent»input.note.upper() }}' }`);
  });

  test('the same `if` guards the step that has it, and another does not', () => {
    check(`${OPTIONAL}
        - { id: a, type: set, if: '@{{input.n>1}}', value: '@{{ extra.upper() }}' }
        - { id: b, type: set, if: '@{{ input.n > 1 && input.n < 5 }}', value: '@{{ extra.upper() }}' }
        - { id: c, type: set, if: '@{{ input.n > 0 }}', value: '@{{ «maybe_absent»extra.upper() }}' }`);
  });

  test.each([
    ['fail', "{ id: a, type: fail, if: '@{{ !has(input.note) }}' }"],
    ['finish', "{ id: a, type: finish, if: '@{{ input.note == null }}' }"],
    ['group', "{ id: a, type: group, if: '@{{ !has(input.note) }}', steps: [{ id: b, type: fail }] }"],
    ['case', "{ id: a, type: choose, cases: [{ if: '@{{ !has(input.note) }}', steps: [{ id: b, type: fail }] }, {}] }"],
  ])('a guarded %s that ends the run covers the steps after it', (_, step) => {
    check(`${OPTIONAL}
        - ${step}
      output: @{{ input.note.upper() }}`);
  });

  test('a failure that is caught covers nothing', () => {
    check(`${OPTIONAL}
        - { id: a, type: group, steps: [{ id: b, type: fail, if: '@{{ !has(input.note) }}' }], on_error: {} }
      output: @{{ «maybe_absent»input.note.upper() }}`);
  });

  test('a case knows that the ones above it did not hold', () => {
    check(`${OPTIONAL}
        - id: a
          type: choose
          cases:
            - { if: '@{{ !has(input.note) }}', output: none }
            - { output: '@{{ input.note.upper() }}' }`);
  });

  test("a guard on an outer loop's item says nothing of an inner one's", () => {
    check(`
      input: [{ note?: string, parts: [{ note?: string }] }]
      steps:
        - id: outer
          type: each
          in: @{{ input }}
          steps:
            - id: inner
              type: each
              if: @{{ has(item.note) }}
              in: @{{ item.parts }}
              output: @{{ «maybe_absent»item.note.upper() }}`);
  });

  test('with `accept`, the body needs a guard', () => {
    check(`
      steps: [{ id: a, type: http, connector: c, accept: [404], returns: { id: string } }]
      output: ['@{{ has(a.body) && size(a.body.id) > 0 }}', '@{{ «maybe_absent»a.body.id }}']`);
  });
});

describe('where values meet', () => {
  const IF = "if: '@{{ input }}'";

  test('fields that only some have become optional, and [] fits any list', () => {
    expect(resultOf(`steps: [{ id: a, type: set, ${IF}, value: { n: 1, rows: [1] }, else: { rows: [] } }]`)).toBe(
      '{n?: integer, rows: [integer]}',
    );
  });

  test('literal texts make a choice, which a comparison is held to', () => {
    check(`
      steps:
        - { id: a, type: choose, cases: [{ ${IF}, output: low }, { output: urgent }] }
      output: @{{ a == 'urgent' || a == «impossible_comparison»'urgnet' }}`);
  });

  test('a list that ends in fail or finish adds nothing', () => {
    const step = `{ id: a, type: ask, on_error: { steps: [{ id: b, type: fail }] } }`;
    expect(resultOf(`steps: [${step}]`)).toBe('string');
  });

  test("the result is that of any `finish`, or of the file's end", () => {
    expect(resultOf(`steps: [{ id: a, type: finish, ${IF}, output: { skipped: true } }]\noutput: { n: 1 }`)).toBe(
      '{skipped?: boolean, n?: integer}',
    );
  });

  test("a slip in a field's name does not pass for an optional field", () => {
    check(`
      steps:
        - { id: a, type: approval, ${IF}, value: Hi, else: { «unknown_field»vaule: Hi } }
        - { id: b, type: set, ${IF}, value: { line1: a, x: 1, item: 1, date: a }, else: { line2: b, y: 1, items: 2, data: [] } }
        - { id: c, type: repeat, max: 2, with: { cursor: null }, next: { «unknown_field»cursr: a }, output: 1 }`);
  });

  test('only the last case may go without `if`', () => {
    check(`steps: [{ id: a, type: choose, cases: [«missing_key»{ output: 1 }, { ${IF}, output: 2 }] }]`);
  });

  test('a step that nothing reaches is warned of', () => {
    const { plan } = check('steps: [{ id: a, type: fail }, { id: «unreachable_step»b, type: ask }]');
    expect(plan).toBeDefined();
  });
});

describe("a loop's state", () => {
  const loop = (keys: string) => `
      steps:
        - id: loop
          type: repeat
          max: 9
          steps: [{ id: page, type: ask, returns: { next: string | null, rows: [number] } }]
          ${keys.trim().replace(/\n */g, '\n          ')}`;

  test('is what `with` or `next` gives, and `next` knows that `until` was false', () => {
    const keys = `
      with: { cursor: null, seen: [], mode: first }
      until: @{{ page.next == null }}
      next: { cursor: '@{{ page.next.upper() }}', seen: '@{{ state.seen + page.rows }}', mode: later }
      output: @{{ state }}`;
    expect(resultOf(loop(keys))).toBe('{cursor: string | null, seen: [number], mode: string}');
  });

  test('is followed through as many passes as it takes', () => {
    const keys = `
      with: { a: null, b: null, c: null }
      next: { a: 1, b: '@{{ state.a }}', c: '@{{ state.b }}' }
      output: @{{ state.c }}`;
    expect(resultOf(loop(keys))).toBe('integer | null');
  });

  test('is not held to its first value where a later pass has more', () => {
    const keys = `
      with: { best: null, rows: [] }
      until: @{{ state.best != null && state.best.n > 3 && state.rows.all(r, r.n > 0) }}
      next: { best: { n: 1 }, rows: [{ n: 1 }] }`;
    check(loop(keys));
  });

  test('does not hide a mistake by turning into `any`', () => {
    check(loop(`with: { n: 0 }\nnext: { n: "@{{ state.n «type_mismatch»+ 'a' }}" }`));
  });

  test("the last pass's value has what `until` proved of it", () => {
    expect(resultOf(loop('until: @{{ has(page.next) }}'))).toBe('{next: string, rows: [number]}');
  });

  test('must settle', () => {
    check(loop(`with: 1\nnext: «type_mismatch»['@{{ state }}']`));
  });

  test('loops that are nested twenty deep are checked without trying every combination', () => {
    let step = '{ id: last, type: ask }';
    for (let n = 0; n < 20; n++) step = `{ id: l${n}, type: repeat, max: 2, with: null, next: 1, steps: [${step}] }`;
    expect(resultOf(`steps: [${step}]`)).toBe('string');
  });
});

describe('secrets', () => {
  const ASK = `
      steps:
        - { id: pin, type: ask, secret: true }`;

  test('go into a request as they are', () => {
    check(`${ASK}
        - { id: a, type: http, connector: c, method: POST, headers: { x-pin: 'Pin @{{ pin }}' }, body: ['@{{ pin }}'] }
        - { id: b, type: tool, tool: t, args: { pin: '@{{ pin }}' } }
        - { id: c, type: connector, connector: c, value: '@{{ pin }}' }`);
  });

  test('go nowhere else', () => {
    check(`${ASK}
        - { id: a, type: llm, prompt: 'It is @{{ «type_mismatch»pin }}' }
        - { id: b, type: set, value: { pin: '@{{ «type_mismatch»pin }}' } }
        - { id: c, type: tool, tool: t, args: { pin: '@{{ «type_mismatch»pin.upper() }}' } }
        - { id: «type_mismatch»d, type: group, steps: [{ id: e, type: ask, secret: true }] }`);
  });
});

describe('outcomes', () => {
  const AFTER = '{ id: pay, type: http, connector: c, method: POST }';
  const CASES = [
    ['approved', 'type: approval, «unread_outcome»on_reject: continue'],
    ['value', 'type: approval, value: Hi, «unread_outcome»edit: true'],
    ['failures', 'type: each, in: [1], output: 1, «unread_outcome»on_item_error: continue'],
    ['exhausted', 'type: repeat, max: 2, until: false, output: 1, «unread_outcome»on_max: continue'],
  ];

  test.each(CASES)('the run may not go on past an unread `%s`', (field, keys) => {
    expect(check(`steps: [{ id: a, ${keys} }, ${AFTER}]`).messages[0]).toContain(`'a.${field}'`);
  });

  test.each(CASES)('`%s` is read by name, with the whole value, or as the result', (field, marked) => {
    const step = `{ id: a, ${marked.replace(/«\w+»/, '')} }`;
    const read = AFTER.replace('POST', 'GET');
    check(`steps: [${step}, ${read}]\noutput: @{{ a.${field} }}`);
    check(`steps: [${step}, ${read}]\noutput: @{{ a }}`);
    check(`steps: [${step}]`);
  });

  test('reading another field, or asking if the step ran, is not enough', () => {
    check(`
      steps: [{ id: a, type: approval, if: '@{{ input }}', «unread_outcome»on_reject: continue }]
      output: @{{ a != null && a.timed_out }}`);
  });

  test('an outcome is followed out of the list that it ends', () => {
    const steps = (mark: string) => `
      steps:
        - id: both
          type: parallel
          steps:
            - { id: legal, type: group, steps: [{ id: a, type: approval, on_reject: continue }] }
            - { id: money, type: approval, ${mark}on_reject: continue }`;
    check(`${steps('')}\n      output: @{{ both.legal.approved && both.money.approved }}`);
    check(`${steps('«unread_outcome»')}\n      output: @{{ both.legal.approved }}`);
  });

  test('a misspelt reading is one finding', () => {
    check('steps: [{ id: a, type: approval, on_reject: continue }]\noutput: @{{ a.«unknown_field»aproved }}');
  });
});

describe('effects', () => {
  const POST = 'id: pay, type: http, connector: c, method: POST';
  const UNDO = 'undo: { type: http, connector: c, method: DELETE }';
  const retried = (step: string, mark = '') =>
    `steps: [{ id: a, type: group, ${mark}retry: { attempts: 2 }, steps: [${step}] }]`;

  test.each([
    `{ ${POST} }`,
    `{ id: b, type: each, in: [1], steps: [{ ${POST} }] }`,
    `{ id: b, type: group, commit: true, steps: [{ ${POST}, ${UNDO} }] }`,
    '{ id: b, type: connector, connector: c }',
  ])('a retry around %s is refused', (step) => {
    check(retried(step, '«unsafe_effect»'));
  });

  test.each([
    `{ ${POST}, idempotent: true }`,
    `{ ${POST}, ${UNDO} }`,
    `{ ${POST}, undo: none }`,
    `{ id: b, type: group, steps: [{ ${POST} }], ${UNDO} }`,
    '{ id: b, type: http, connector: c, method: PUT }',
    '{ id: b, type: llm, prompt: Hi }',
  ])('a retry around %s is safe', (step) => {
    check(retried(step));
  });

  test("a write's own retry is safe, since it never repeats one that may have acted", () => {
    check(`steps: [{ ${POST}, retry: { attempts: 3 } }]`);
  });

  test('no write may be in a race, whatever undoes it', () => {
    check(
      `steps: [{ id: a, type: parallel, «unsafe_effect»first: true, steps: [{ ${POST}, idempotent: true, ${UNDO} }] }]`,
    );
    check('steps: [{ id: a, type: parallel, first: true, steps: [{ id: b, type: http, connector: c }] }]');
  });

  test('a slip of an error code is refused, and a code of a callee is not', () => {
    check(`
      steps:
        - { id: a, type: fail, if: '@{{ input }}', code: NO_STOCK }
        - { id: b, type: ask, on_error: { codes: [«invalid_value»REJECTD, «invalid_value»NO_STOK, CARD_DECLINED], output: '' } }`);
  });
});

test('checking a stored plan again gives the same plan', () => {
  const { plan } = check(`
    input: { due: timestamp, note?: string }
    steps:
      - { id: a, type: approval, if: '@{{input.due < now()}}', value: "@{{ '@{{' }} @{{ input.?note.orValue('') }}", edit: true }`);
  expect(plan && checkPlan(plan, NO_SURROUNDINGS)).toEqual({ plan, findings: [] });
});
