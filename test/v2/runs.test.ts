// Version 2 on Temporal, against loopback servers.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { catalogOperations } from '../../operations/catalog/local.js';
import { LOCAL_CALLER } from '../../schemas/run.js';
import { everythingOverStdio } from '../support/mcp.js';
import { chatCompletionsStream } from '../support/model-streams.js';
import { serve, serveModel } from '../support/servers.js';
import { startStack } from '../support/stack.js';
import { historyText } from '../support/stored.js';
import { until } from '../support/temporal.js';

const PLUGIN = `export default { name: 'shout', stepTypes: { shout: { run: ({ parameters }) => ({ output: parameters.word.toUpperCase() }) } } };`;

/** By the first segment of the path, so that tests can run side by side. */
const routes = {};
/** By a word in the prompt. */
const answers = {};
let api, chat, model, stack;

beforeAll(async () => {
  api = await serve((call) => routes[call.url.split(/[/?]/)[2]]?.(call) ?? { body: {} });
  chat = await serve();
  model = await serveModel((request) => answers[/@(\w+)/.exec(JSON.stringify(request.messages))[1]](request));
  const http = { baseUrl: `${api.url}/v1`, allowedMethods: ['GET', 'POST', 'DELETE'], allowedPaths: ['/'] };
  stack = await startStack(
    {
      providers: { local: model.provider, other: model.provider },
      connectors: [{ name: 'api', type: 'http', http }],
      mcp_servers: { near: everythingOverStdio() },
      delivery_targets: { team: { type: 'http', url: 'env:TEAM_URL' } },
      plugins: ['./shout.mjs'],
    },
    { files: { 'shout.mjs': PLUGIN }, env: { TEAM_URL: chat.url } },
  );
});
afterAll(async () => {
  await stack.close();
  await Promise.all([api.close(), chat.close(), model.close()]);
});

const file = (text: string, name = 'test') => `version: 2\nname: ${name}\n${text}`;
const run = (text: string, input?: unknown) => stack.run(file(text), input);
const step = (keys: string, input?: unknown) => run(`steps: [{ id: only, ${keys} }]`, input);
const callsTo = (route: string) => api.calls.filter(({ url }) => url.startsWith(`/v1/${route}`));
const HTTP = 'type: http, connector: api';

describe('`http`', () => {
  test.concurrent('keeps types and long ids from reply to request', async () => {
    routes.row = () => ({ body: '{"id":1187654321098765432,"price":19.99}', headers: { etag: 'v7' } });
    await run(`steps:
  - { id: row, ${HTTP}, path: /row, returns: { id: integer, price: number } }
  - id: copy
    type: http
    connector: api
    method: POST
    path: /copy/\${{ row.body.id }}
    headers: { If-Match: "\${{ row.headers['etag'] }}", X-None: null }
    query: { quantity: 20, none: null }
    body: { id: "\${{ row.body.id }}", cents: "\${{ row.body.price * 100 }}", quantity: 20, zip: "01234" }`);
    const [{ url, headers, body }] = callsTo('copy');
    expect(url).toBe('/v1/copy/1187654321098765432?quantity=20');
    expect(body).toBe('{"id":1187654321098765432,"cents":1999,"quantity":20,"zip":"01234"}');
    expect([headers['if-match'], headers['x-none']]).toEqual(['v7', undefined]);
  });

  test.concurrent('makes one segment of each expression in the path, and refuses one that would vanish', async () => {
    const visit = (id: string) => step(`${HTTP}, path: "/segment/\${{ input.id }}/x"`, { id });
    await visit('a/b?c=d#é');
    expect(callsTo('segment').map(({ url }) => url)).toEqual(['/v1/segment/a%2Fb%3Fc%3Dd%23%C3%A9/x']);
    for (const id of ['', '.', '..']) expect((await visit(id)).error.code).toBe('EXPRESSION_ERROR');
    expect(callsTo('segment')).toHaveLength(1);
  });

  test.concurrent("follows a link that lies inside the connector's base, and no other", async () => {
    const follow = (link: string) => step(`${HTTP}, path: "\${{ input.link }}"`, { link });
    for (const link of [`${api.url}/v1/link?page=2`, '/v1/link?page=2', '/link?page=2']) await follow(link);
    expect(callsTo('link').map(({ url }) => url)).toEqual(Array(3).fill('/v1/link?page=2'));
    for (const link of [`${api.url}/admin`, `${chat.url}/v1/link`])
      expect((await follow(link)).error.code).toBe('CONNECTOR_REFUSED');
  });

  test.concurrent("lets a link's own parameters stand in for those of `query`", async () => {
    await step(`${HTTP}, path: "\${{ input.link }}", query: { page: 1, size: 50 }`, { link: '/paged?page=2' });
    expect(callsTo('paged').map(({ url }) => url)).toEqual(['/v1/paged?page=2&size=50']);
  });

  test.concurrent('sends a string as JSON, unless a content type is given, and a form URL-encoded', async () => {
    const post = `${HTTP}, method: POST, path: /text`;
    await step(`${post}, body: "a,b"`);
    await step(`${post}, body: " a,b\\n", headers: { Content-Type: text/csv }`);
    await step(`${post}, form: { a: "b c", n: 1, none: null }`);
    expect(callsTo('text').map(({ body }) => body)).toEqual(['"a,b"', ' a,b\n', 'a=b+c&n=1']);
  });

  test.concurrent('succeeds on an accepted status, with no body', async () => {
    routes.absent = () => ({ status: 404, body: { error: 'no such row' } });
    const { output } = await step(`${HTTP}, path: /absent, accept: [404], returns: { id: string }`);
    expect(output).toEqual({ status: 404, headers: expect.anything() });
  });

  test.concurrent('sends a write whose reply was lost again only if it is idempotent', async () => {
    routes.lost = ({ url }) => {
      if (api.calls.filter((call) => call.url === url).length === 1) throw new Error('cut');
    };
    expect((await step(`${HTTP}, method: POST, path: /lost/plain, on_error: { output: null }`)).error.code).toBe(
      'CONNECTION_LOST',
    );
    expect((await step(`${HTTP}, method: POST, path: /lost/safe, idempotent: true`)).status).toBe('completed');
    const [first, second] = callsTo('lost/safe').map(({ headers }) => headers['idempotency-key']);
    expect([callsTo('lost/plain').length, second]).toEqual([1, first]);
  });

  test.concurrent('says what it waits out and when it tries next, until it is stopped', async () => {
    routes.busy = () => ({ status: 503, headers: { 'retry-after': '300' }, body: 'maintenance' });
    const { runId } = await stack.runs.start({
      workflowYaml: file(`steps: [{ id: pay, ${HTTP}, method: POST, path: /busy }]`),
    });
    const [backoff] = await until('the wait', async () => (await stack.runs.get(runId)).backoffs);
    expect(backoff).toMatchObject({
      stepId: 'pay',
      tries: 1,
      error: { message: '503 Service Unavailable: maintenance' },
    });
    expect(Date.parse(backoff.givesUpAt) - Date.parse(backoff.nextTryAt)).toBe(300_000);
    await stack.runs.stop(runId);
    expect(await stack.finished(runId)).toMatchObject({ status: 'stopped', backoffs: undefined });
  });
});

describe('`llm`', () => {
  test.concurrent('asks the model that it names, and gives a value of its type', async () => {
    answers.typed = ({ model }) => JSON.stringify({ model, urgency: 'high' });
    const { output } = await step(
      'type: llm, prompt: "@typed", model: other/vendor/large, returns: { model: string, urgency: low | high }',
    );
    expect(output).toEqual({ model: 'vendor/large', urgency: 'high' });
  });

  test.concurrent('takes a bare word where one of some words is wanted, and no other word', async () => {
    Object.assign(answers, { bare: () => 'high\n', other: () => 'medium' });
    expect((await step('type: llm, prompt: "@bare", returns: low | high')).output).toBe('high');
    expect((await step('type: llm, prompt: "@other", returns: low | high')).error.code).toBe('INVALID_OUTPUT');
  });

  test.concurrent('fails on a reply that was cut short', async () => {
    const body = chatCompletionsStream({ text: 'The total is 12' }).join('').replace('"stop"', '"length"');
    answers.cut = () => ({ status: 200, headers: { 'content-type': 'text/event-stream' }, body });
    expect((await step('type: llm, prompt: "@cut"')).error.code).toBe('MODEL_OUT_OF_TOKENS');
  });

  test.concurrent("is sent whole the upload that fills the input's file", async () => {
    answers.read = ({ messages }) => String(JSON.stringify(messages).includes('the last line'));
    const workflowYaml = file(`input: { report: file }
steps: [{ id: ask, type: llm, prompt: "@read \${{ input.report.mediaType }}", files: "\${{ input.report }}" }]`);
    const uploads = [{ fileName: 'a.txt', bytes: Buffer.from(`${'words '.repeat(30_000)}the last line`) }];
    const { runId } = await stack.runs.start({ workflowYaml }, { uploads });
    expect((await stack.finished(runId)).output).toBe('true');
    await expect(stack.runs.start({ workflowYaml, input: { report: { fileId: 'none' } } })).rejects.toThrow(/no file/);
  });
});

describe('other calls', () => {
  test.concurrent('`tool` calls an MCP server with typed arguments', async () => {
    expect((await step('type: tool, tool: get-sum, args: { a: 19, b: "${{ 20 + 3 }}" }')).output).toContain('42');
  });

  test.concurrent('`code` gets its arguments as values, never as source', async () => {
    const input = { name: '"); throw 1; ("' };
    expect(
      (await step('type: code, args: "${{ input }}", code: "console.log(1); return [args.name]"', input)).output,
    ).toEqual([input.name]);
  });

  test.concurrent('`code` neither takes a number that it would round, nor gives one that JSON lacks', async () => {
    expect((await step('type: code, args: { id: 1187654321098765433 }, code: return args.id')).error.code).toBe(
      'EXPRESSION_ERROR',
    );
    expect((await step('type: code, code: "return { mean: 0 / 0 }"')).error.message).toContain('"mean" is NaN');
  });

  test.concurrent("`notify` delivers its message, and a plug-in's step takes its parameters as keys", async () => {
    await run(
      'steps: [{ id: loud, type: shout, word: done }, { id: tell, type: notify, target: team, message: "All ${{ loud }}" }]',
    );
    expect(chat.calls.map(({ body }) => JSON.parse(body).interaction)).toContainEqual({ body: 'All DONE' });
  });

  test.concurrent("a plug-in's step gives text unless it has `returns`, even text that spells a number", async () => {
    expect((await step('type: shout, word: 42')).output).toBe('42');
    expect((await step('type: shout, word: 42, returns: integer')).output).toBe(42);
  });

  test.concurrent('a version 1 file calls a version 2 child, whose input is checked', async () => {
    const parent = 'name: older\nsteps: [{ id: call, type: workflow_call, parameters: { workflow: test } }]';
    const child = file('input: { n: integer }\nsteps: [{ id: twice, type: set, value: "${{ input.n * 2 }}" }]');
    expect((await stack.run([parent, child], '{"n": 21}')).output).toBe('42');
    expect((await stack.run([parent, child], '{"n": "21"}')).error.code).toBe('INVALID_INPUT');
  });
});

describe('people', () => {
  test.concurrent('an edit of the wrong type is refused, and the wait stays open', async () => {
    const { runId, pending } = await step('type: approval, value: { amount: 20 }, edit: true');
    expect(pending).toMatchObject([{ value: { amount: 20 } }]);
    const edit = (amount: unknown) =>
      stack.runs.resume(runId, { stepId: 'only', approved: true, editedContent: { amount } });
    await expect(edit('15')).rejects.toMatchObject({ kind: 'invalid', message: expect.stringContaining('amount') });
    await edit(15);
    expect((await stack.finished(runId)).output).toMatchObject({ value: { amount: 15 }, by: 'local' });
  });

  test.concurrent('a secret reaches the request, and neither the run nor its history', async () => {
    const secret = 'k"e/y-quokka';
    routes.login = ({ body }) => ({ body });
    const { runId } = await run(`steps:
  - { id: key, type: ask, secret: true }
  - { id: login, ${HTTP}, method: POST, path: "/login/\${{ key }}", headers: { Authorization: "Bearer \${{ key }}" }, body: { key: "\${{ key }}" } }`);
    await stack.runs.resume(runId, { stepId: 'key', userInput: secret });
    const ended = await stack.finished(runId);
    const [{ url, headers, body }] = callsTo('login');
    expect([url, headers.authorization, JSON.parse(body).key]).toEqual([
      `/v1/login/${encodeURIComponent(secret)}`,
      `Bearer ${secret}`,
      secret,
    ]);
    expect(
      JSON.stringify([ended, await stack.runs.steps(runId)]) + historyText(await stack.history(runId)),
    ).not.toContain('quokka');
  });
});

describe('across runs', () => {
  test.concurrent('an input that does not fit starts no run, nor does a near miss of an optional field', async () => {
    const start = (input: object) =>
      run('input: { amount: number, "note?": string }\nsteps: [{ id: a, type: set, value: 1 }]', input);
    await expect(start({ amount: '20' })).rejects.toMatchObject({
      code: 'INVALID_INPUT',
      message: expect.stringMatching(/input\.amount/),
    });
    await expect(start({ amount: 20, ntoe: 'x' })).rejects.toThrow(/ntoe/);
  });

  test.concurrent("`last_run` is the last completed run, and a fork counts with its source's start", async () => {
    let isDown = true;
    routes.sync = () => (isDown ? { status: 400 } : undefined);
    const yaml = file(
      `steps:
  - { id: since, type: set, value: "\${{ last_run.?started_at.orValue(null) }}" }
  - { id: send, ${HTTP}, path: /sync }
output: { since: "\${{ since }}" }`,
      'sync',
    );
    await catalogOperations(stack.platform, LOCAL_CALLER).create({ yaml });
    const sync = async () => stack.finished((await stack.runs.start({ workflow: 'sync' })).runId);
    const failed = await sync();
    isDown = false;
    const fork = await stack.finished((await stack.runs.fork(failed.runId)).runId);
    expect(fork.output).toEqual({ since: null });
    expect((await sync()).output).toEqual({ since: failed.startedAt });
  });

  test.concurrent('a fork takes values over with their types, and refuses an override that does not fit', async () => {
    const { runId } = await run(`steps:
  - { id: count, type: set, value: 0, returns: integer }
  - { id: share, type: set, value: "\${{ 10 / count }}" }`);
    const fork = async (variableOverrides) =>
      stack.finished((await stack.runs.fork(runId, { variableOverrides })).runId);
    expect((await fork({ count: '4' })).output).toBe(2.5);
    expect((await fork({ count: 'four' })).error.code).toBe('INVALID_INPUT');
    expect((await fork({ cuont: '4' })).error.message).toContain("'count'");
  });

  test.concurrent('a fork holds values to their inferred types too, in an edited file as well', async () => {
    const yaml = (price: string) => `steps:
  - { id: price, type: set, value: ${price} }
  - { id: stop, type: fail, if: "\${{ input.fails }}" }
output: ["\${{ price }}"]`;
    const { runId } = await run(yaml('20'), { fails: true });
    const fork = async (changes) =>
      stack.finished((await stack.runs.fork(runId, { input: { fails: false }, ...changes })).runId);
    expect((await fork({ variableOverrides: { price: '19.5' } })).output).toEqual([19.5]);
    expect((await fork({ variableOverrides: { price: 'twenty' } })).error.code).toBe('INVALID_INPUT');
    expect((await fork({ workflowYaml: file(yaml('{ amount: 20 }')) })).error.code).toBe('INVALID_INPUT');
  });
});

test('a file that one configuration has accepted is checked anew under another', async () => {
  const workflowYaml = 'version: 2\nname: again\nsteps: [{ id: look, type: http, connector: api, path: /again }]';
  const [first, second] = [await stack.run(workflowYaml), await stack.run(workflowYaml)];
  expect([first.status, second.status]).toEqual(['completed', 'completed']);

  const http = { baseUrl: api.url, allowedMethods: ['GET'], allowedPaths: ['/other'] };
  const stricter = await startStack({ connectors: [{ name: 'api', type: 'http', http }] }, { worker: false });
  try {
    await expect(stricter.runs.start({ workflowYaml })).rejects.toMatchObject({
      issues: [{ code: 'unknown_connector' }],
    });
  } finally {
    await stricter.close();
  }
});
