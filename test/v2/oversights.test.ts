// Files that look right and are not, where the mistake would otherwise let a run complete.
import { describe, expect, test } from '@jest/globals';
import { check, fileOf } from './marked.js';
import { run } from './simulated.js';

test('a header is found however its name is written', async () => {
  const yaml = fileOf(`
    steps:
      - { id: page, type: http, connector: api, path: /rows }
    output:
      - "@{{ has(page.headers.Link) ? page.headers.LINK : 'none' }}"
      - @{{ 'ETag' in page.headers }}
      - @{{ page.headers[?input.name] }}`);
  const mocks = { page: { output: [], headers: { link: 'next', etag: 'v7' } } };
  expect((await run(yaml, { mocks, input: { name: 'ETag' } })).value).toEqual(['next', true, 'v7']);
});

describe('a list of approvals that may hold a no', () => {
  const then = (mark: string, keys: string) =>
    check(`
      steps:
        - id: asked
          type: each
          in: [1, 2]
          steps: [{ id: manager, type: approval, value: '@{{ item }}', ${mark}on_reject: continue }]
        - { id: next, ${keys} }
      output: done`);
  const paying = (condition: string) =>
    `type: each, in: '@{{ asked }}', steps: [{ id: pay, type: http, connector: api, method: POST, path: '/pay/@{{ item.value }}'${condition} }]`;

  test('is not read by going through it for something else', () => {
    then('«unread_outcome»', paying(''));
    then('«unread_outcome»', "type: http, connector: api, method: POST, body: '@{{ asked.map(a, a.value) }}'");
  });

  test('is read by asking for `approved`, or by handing it on whole', () => {
    then('', paying(", if: '@{{ item.approved }}'"));
    then('', "type: http, connector: api, method: POST, body: '@{{ asked }}'");
    then('', "type: llm, prompt: 'Sum these up: @{{ asked }}'");
    then('', "type: llm, prompt: '@{{ toJson(asked) }}'");
  });
});

test('a fan-out that would gather secrets is refused before anyone types one', () => {
  check(`
    steps:
      - { id: «type_mismatch»both, type: parallel, steps: [{ id: pin, type: ask, secret: true }] }
    output: done`);
});

test("a slip in an error's code is refused, in `codes` and in a comparison, and a callee's own code is not", () => {
  check(`
    steps:
      - id: look
        type: http
        connector: api
        on_error:
          output: @{{ error.code == «impossible_comparison»'TIMEOTU' || error.code in ['TIMEOUT', 'OUT_OF_STOCK'] }}
      - { id: again, type: http, connector: api, on_error: { codes: [«invalid_value»HTTP_EROR] } }`);
});

describe('a `retry`', () => {
  const POST = 'type: http, connector: api, method: POST';

  test("is not made safe by a group's undo, if the group can fail after its write", () => {
    const retried = (mark: string, steps: string) =>
      check(`
        steps:
          - id: outer
            type: group
            ${mark}retry: { attempts: 2 }
            steps: [{ id: inner, type: group, undo: { ${POST} }, steps: [${steps}] }]`);
    const [pay, look] = [`{ id: pay, ${POST} }`, '{ id: look, type: http, connector: api }'];
    retried('«unsafe_effect»', `${pay}, ${look}`);
    retried('', `${look}, ${pay}`);
  });

  test('may repeat a child that undoes its own writes when it fails', () => {
    const calling = (mark: string, undo: string) => {
      const { plan } = check(`steps: [{ id: pay, ${POST}${undo} }]`);
      check(`steps: [{ id: sale, type: workflow, workflow: sell, undo: { ${POST} }, ${mark}retry: { attempts: 2 } }]`, {
        surroundings: {
          tools: new Map(),
          findWorkflow: (from) => (from === plan ? undefined : { ...plan, name: 'sell' }),
        },
      });
    };
    calling('', `, undo: { ${POST} }`);
    calling('«unsafe_effect»', '');
  });
});

test('inside an undo, another undo and a `finish` are refused', () => {
  check(`
    steps:
      - id: pay
        type: set
        value: 1
        undo:
          type: group
          steps:
            - { id: refund, type: set, value: 2, «ignored_key»undo: { type: set, value: 3 } }
            - { id: done, «ignored_key»type: finish }`);
});

test("a list's item that needs quotes is told why, and the items after it are not blamed", () => {
  const { messages } = check(`
    steps: [{ id: a, type: set, value: true }]
    output:
      - «yaml_syntax»@{{ a ? 'yes' : 'no' }}
      - @{{ a }}`);
  expect(messages).toEqual([expect.stringContaining("': ' in an unquoted text")]);
});

describe("a loop's `output`", () => {
  const total = async (keys: string) => {
    const steps = `steps: [{ id: sums, type: repeat, with: { total: 0 }, next: { total: '@{{ state.total + 5 }}' }, output: '@{{ state.total }}', ${keys} }]`;
    return (await run(fileOf(steps))).value;
  };

  test("sees the last pass's `next`, unless `until` ended the loop", async () => {
    expect(await total('max: 3')).toBe(15);
    expect(await total("max: 3, until: '@{{ index > 9 }}', on_max: continue")).toEqual({ value: 15, exhausted: true });
    expect(await total("max: 3, until: '@{{ index == 2 }}'")).toBe(10);
  });

  test('cannot rest on what the pass proved of the state before that', () => {
    check(`
      steps:
        - id: chain
          type: repeat
          max: 2
          with: { cursor: a }
          steps: [{ id: lost, type: fail, if: '@{{ state.cursor == null }}' }]
          next: { cursor: null }
          output: @{{ size(«maybe_absent»state.cursor) }}`);
  });
});

test('a text that a comma cuts short inside { } is refused, and shown quoted', () => {
  const { hints } = check(`
    steps:
      - { id: ask, type: llm, prompt: Hello«yaml_syntax», world }
      - { id: mail, type: set, value: { text: Thanks«yaml_syntax», Ann, we will write, sum: 1«yaml_syntax»,000, cc: } }`);
  expect(hints).toEqual(
    ["'Hello, world'", "'Thanks, Ann, we will write'", "'1,000'"].map((text) => `Quote the value: ${text}`),
  );
});

test('an optional field that the reply spells another way fails the step, and another word does not', async () => {
  const yaml = fileOf(`
    steps: [{ id: page, type: http, connector: api, returns: { nextPage?: string, next?: string } }]
    output: @{{ has(page.body.nextPage) }}`);
  const replying = (output: object) => run(yaml, { mocks: { page: { output } } });
  expect((await replying({ text: 'a', nextPages: [] })).value).toBe(false);
  for (const key of ['next_page', 'NextPage', 'netxPage'])
    await expect(replying({ [key]: 'b' })).rejects.toThrow(`nextPage is missing, but there is a '${key}'`);
});

test("a slip in a usual header's name is refused, and a callee's own header is not", () => {
  check(`
    steps: [{ id: page, type: http, connector: api }]
    output:
      - @{{ has(page.headers.«unknown_field»lnik) }}
      - @{{ page.headers.?«unknown_field»retry_after }}
      - @{{ page.headers[?'X-Shop-Page'] }}`);
});

test("a write after a no that only the run's result tells of is warned about", () => {
  const paying = (mark: string, keys: string) =>
    check(`
      steps:
        - { id: manager, type: approval, ${mark}on_reject: continue }
        - { id: pay, type: http, connector: api, ${keys} }
      output: @{{ manager.approved }}`);
  expect(paying('«unread_outcome»', 'method: POST').issues).toMatchObject([{ severity: 'warning' }]);
  paying('', "method: POST, if: '@{{ manager.approved }}'");
  paying('', "method: POST, body: '@{{ manager }}'");
  paying('', 'method: GET');
});

test("a field's path without its braces is refused, and a file's name is not", () => {
  check(`
    input: { order: { amount: number } }
    steps: [{ id: row, type: set, value: { amount: «invalid_expression»input.order.amount, file: input.csv, of: input } }]`);
});

test('a body that pastes values into JSON text is refused', () => {
  const posting = (mark: string, body: string, type?: string) =>
    check(`
      input: { name: string }
      steps:
        - { id: post, type: http, connector: api, method: POST, ${mark}body: '${body}'${type ? `, headers: { Content-Type: ${type} }` : ''} }`);
  posting('«invalid_value»', '{"name": @{{ toJson(input.name) }} }');
  posting('«invalid_value»', '[{"name": "@{{ input.name }}"}]', 'application/json');
  posting('', '{"name": @{{ toJson(input.name) }}, "kind": "a"}', 'application/x-ndjson');
  posting('', 'Hello, "@{{ input.name }}"', 'text/plain');
});
