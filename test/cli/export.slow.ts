import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, jest, test } from '@jest/globals';
import { parse } from 'yaml';
import { runSuite } from '../../cli/testing/run-suite.js';
import { loadSuite } from '../../cli/testing/suite.js';
import { createClient } from '../../client/index.js';
import { cli } from '../support/cli.js';
import { never, serve, serveModel } from '../support/servers.js';
import { type Stack, startStack } from '../support/stack.js';
import { scratch, until } from '../support/temporal.js';

const TOKEN = 'sk-live-4f9a8b7c6d5e';
const PLUGIN = `export default { tools: {
  price: { run: ({ sku }) => ({ sku, price: 19.5 }), pure: true, version: '1' },
  reserve: { run: () => 'reserved', needsApproval: true },
} };`;

let stack: Stack, api, model, client: ReturnType<typeof createClient>;

beforeAll(async () => {
  const seen = new Set<string>();
  api = await serve(({ url, body, headers }) => {
    const isFirst = !seen.has(url) && seen.add(url);
    if (url === '/hang') return never();
    if (url === '/fail' || (url === '/flaky' && isFirst)) return { status: 422, body: 'no' };
    if (url === '/session')
      return { body: { access_token: 'handed-out-8842' }, headers: { 'set-cookie': 'sid=cookie-77120; Path=/' } };
    if (url === '/absent' || (url === '/recovers' && isFirst)) return { status: url === '/absent' ? 404 : 503 };
    if (url.startsWith('/orders')) return { status: 201, body: { id: url }, headers: { location: '/next' } };
    if (url === '/recovers') return { body: '42', headers: { 'content-type': 'text/plain' } };
    if (url === '/whoami') return { body: { token: headers.authorization }, headers: { 'set-cookie': 'session=abc' } };
    return { body: url === '/id' ? '{"id":1187654321098765432}' : `${url} ${body}` };
  });
  model = await serveModel(({ messages }, index) => {
    const last = messages.at(-1);
    if (last.content === 'busy' && !seen.has('busy') && seen.add('busy'))
      return { status: 429, headers: { 'retry-after': '0' } };
    if (last.content.startsWith('Rate')) return '{"stars": 4}';
    if (last.content !== 'buy') return `reply ${index} to ${last.content}`;
    return { toolCalls: [{ name: 'price', arguments: { sku: 'bolt' } }, { name: 'reserve' }] };
  });
  const http = {
    baseUrl: api.url,
    allowedMethods: ['GET', 'POST'],
    allowedPaths: ['/'],
    defaultHeaders: { Authorization: 'env:SHOP_TOKEN' },
  };
  const settings = {
    providers: { local: model.provider },
    connectors: [{ name: 'api', type: 'http', http }],
    plugins: ['./shop.mjs'],
    limits: { max_history_events: 60 },
    encrypt_payloads: true,
    secret_key: 'a-key-that-is-long-enough-for-the-store',
  };
  stack = await startStack(settings, { env: { SHOP_TOKEN: TOKEN }, files: { 'shop.mjs': PLUGIN } });
  client = createClient({ url: stack.url });
});
afterAll(() => Promise.all([stack.close(), api.close(), model.close()]));

const workflow = (name: string, ...steps: string[]) => `# Kept as written.\nname: ${name}\nsteps: [${steps}]\n`;
const post = (id: string, path: string, more = '') =>
  `{id: ${id}, type: http_post, parameters: {connector: api, path: ${path}}, ${more}}`;

/** The run's files, and what is wrong when its test is run. */
async function exported(runId: string) {
  await stack.finished(runId);
  const { files } = await client.runs.export(runId);
  const texts = Object.fromEntries(files.map(({ name, text }) => [name, text]));
  const { suite, issues } = await loadSuite(join(scratch(texts), files.at(-1).name), stack.platform.config);
  const faults = suite ? (await runSuite(suite)).cases.flatMap(({ mismatches }) => mismatches) : issues;
  return { texts, faults, testCase: parse(files.at(-1).text, { intAsBigInt: true }).cases[0] };
}

async function answer(runId: string, body: object) {
  const [{ stepId, waitId, toolApproval: call }] = (await stack.waiting(runId)).pending;
  const toolApproval = call && {
    executionId: call.executionId,
    toolCallId: call.toolCallId,
    approvalRequestId: call.approvalRequestId,
  };
  await client.runs.answer(runId, { stepId, waitId, toolApproval, ...body });
}

test('a saga becomes a test with its replies, its answers and its rollback', async () => {
  const yaml = workflow(
    'refund',
    '{id: letter, type: llm_call}',
    '{id: boss, type: human_approval}',
    post('pay', '/flaky', 'compensation: undo, retry: {max_attempts: 2, delay_ms: 1}'),
    post('mail', '/fail'),
    post('undo', '/undo'),
  );
  const { runId } = await stack.run(yaml, 'busy');
  await answer(runId, { approved: true, editedContent: 'Sorry: "twice"' });

  const { texts, faults, testCase } = await exported(runId);
  expect(faults).toEqual([]);
  expect(texts['refund.yaml']).toBe(yaml);
  expect(testCase).toMatchObject({
    input: 'busy',
    mocks: {
      letter: { output: expect.stringMatching(/^reply \d+ to busy$/) },
      pay: [{ code: 'HTTP_ERROR' }, { output: '/flaky Sorry: "twice"' }],
    },
    answers: { boss: { approved: true, editedContent: 'Sorry: "twice"' } },
    expect: { status: 'failed', sagaStatus: 'COMPENSATED_FAILED', error: { code: 'HTTP_ERROR', stepId: 'mail' } },
  });
});

test("an agent's turns keep their tool calls and approvals", async () => {
  const { runId } = await stack.run(
    `roles: [{id: buyer, allowed_tools: [price, reserve]}]\n${workflow('agent', '{id: buy, role: buyer}')}`,
    'buy',
  );
  await answer(runId, { approved: true });

  const { faults, testCase } = await exported(runId);
  expect(faults).toEqual([]);
  expect(testCase.mocks.buy[0].tool_calls).toEqual([
    { name: 'price', arguments: { sku: 'bolt' }, output: { sku: 'bolt', price: 19.5 } },
    { name: 'reserve', arguments: {}, needs_approval: true, output: 'reserved' },
  ]);
});

test('no credential, cookie or secret answer is in the files', async () => {
  const { runId } = await stack.run(
    workflow(
      'login',
      '{id: pin, type: secure_input, parameters: {variable: pin}}',
      `{id: use, type: secure_connector_call, parameters: {connector: api, path: /login, stdin_template: '[[secure:pin]]'}}`,
      '{id: me, type: http_get, parameters: {connector: api, path: /whoami}}',
    ),
    `pasted ${TOKEN}`,
  );
  await answer(runId, { userInput: 'open-sesame' });

  const { texts, faults, testCase } = await exported(runId);
  expect(faults).toEqual([]);
  expect(testCase.mocks).toEqual({ use: { output: '/login [redacted]' }, me: { output: { token: '[redacted]' } } });
  expect(JSON.stringify(texts)).not.toMatch(new RegExp(`${TOKEN}|open-sesame|session=abc`));
});

test('a saved child comes along, and one that ran for each item is mocked whole', async () => {
  await client.catalog.create({ yaml: workflow('once', post('send', '/once'), '{id: go, type: wait_signal}') });
  const { runId } = await stack.run([
    workflow(
      'parent',
      '{id: send, type: workflow_call, parameters: {workflow: once}}',
      '{id: all, type: foreach, input: [a, b, c], children: [{id: one, type: workflow_call, parameters: {workflow: often}}]}',
    ),
    workflow('often', '{id: ask, type: llm_call}'),
  ]);
  await client.runs.signal(runId, { signalName: 'default', payload: 'now' });

  const { texts, faults, testCase } = await exported(runId);
  expect(faults).toEqual([]);
  expect(Object.keys(texts)).toEqual(['parent.yaml', 'once.yaml', 'often.yaml', 'parent.test.yaml']);
  expect(testCase.mocks['parent/all_item_1.one'].output).toMatch(/ to b$/);
  expect(testCase.answers).toEqual({ 'once/go': { payload: 'now' } });
});

test('a long run keeps its large values and long numbers, across continuations', async () => {
  const { runId } = await stack.run(
    workflow(
      'long',
      post('big', '/big'),
      `{id: loop, type: while, parameters: {max_iterations: 12}, children: [${post('pass', '/pass', 'input: x')}]}`,
      '{id: id, type: http_get, parameters: {connector: api, path: /id}}',
    ),
    'line\r\n'.repeat(5000),
  );

  const { faults, testCase } = await exported(runId);
  expect(faults).toEqual([]);
  expect(testCase.mocks.big.output).toBe(`/big ${'line\r\n'.repeat(5000)}`);
  expect(testCase.mocks.id.output).toEqual({ id: 1187654321098765432n });
});

test('a fork has the replies of its source for the steps that it took over', async () => {
  const steps = (path: string) => workflow('mended', '{id: draft, type: llm_call}', post('send', path));
  const source = await stack.run(steps('/fail'), 'hello');
  const fork = await client.runs.fork(source.runId, { workflowYaml: steps('/send') });

  const { texts, faults, testCase } = await exported(fork.runId);
  expect(faults).toEqual([]);
  expect(texts['mended.yaml']).toBe(steps('/send'));
  expect(testCase.expect.output).toMatch(/^\/send reply \d+ to hello$/);
});

test('a plain fork has the workflow that was sent with its source', async () => {
  const yaml = workflow('retried', '{id: draft, type: llm_call}', post('send', '/fail'));
  const fork = await client.runs.fork((await stack.run(yaml, 'hello')).runId, {});

  const { texts, faults } = await exported(fork.runId);
  expect(faults).toEqual([]);
  expect(texts['retried.yaml']).toBe(yaml);
});

test("typed steps are exported though they store no values, without the run's id in what is expected", async () => {
  const quote = '{id: quote, type: tool, tool: price, args: {sku: {ref: input, path: [sku]}}}';
  const typed = await exported((await stack.run(workflow('typed', quote), { sku: 'nut' })).runId);
  expect(typed.faults).toEqual([]);
  expect(typed.testCase.expect.output).toEqual({ sku: 'nut', price: 19.5 });

  const named = workflow(
    'named',
    post('slow', '/hang', 'timeout_ms: 100, on_error: {strategy: skip}').replace('post', 'get'),
    `{id: me, type: assign, parameters: {value: '\${run.id}'}}`,
  );
  const { faults, testCase } = await exported((await stack.run(named)).runId);
  expect(faults).toEqual([]);
  expect(testCase.expect).toEqual({ status: 'completed' });
});

test('a run that was stored ahead of its history is exported with its replies', async () => {
  const { lifecycle } = stack.platform.store;
  const storeWhole = lifecycle.storeWhole.bind(lifecycle);
  const holding = jest.spyOn(lifecycle, 'storeWhole').mockImplementation(async (...given) => {
    const ended = await storeWhole(...given);
    await sleep(1500);
    return ended;
  });
  try {
    // A read may turn out slow, and the run is then not brief.
    const { runId } = await until(
      'a run that is stored whole',
      async () => {
        const run = await stack.run(workflow('brief', post('look', '/orders').replace('post', 'get')));
        return (await stack.platform.store.runs.document(run.runId, 'storedWholeBy')) && run;
      },
      30_000,
    );
    const { faults, testCase } = await exported(runId);
    expect([faults, Object.keys(testCase.mocks ?? {})]).toEqual([[], ['look']]);
  } finally {
    holding.mockRestore();
  }
});

test('a version 2 run keeps the statuses, headers and types that it went by', async () => {
  await client.catalog.create({
    yaml: "{version: 2, name: double, input: {n: number}, steps: [{id: twice, type: set, value: {n: '${{ input.n * 2 }}'}}]}",
  });
  const yaml = `version: 2
name: typed-order
input: { items: [integer] }
steps:
  - { id: missing, type: http, connector: api, path: /absent, accept: [404] }
  - { id: plain, type: http, connector: api, path: /recovers }
  - { id: rating, type: llm, prompt: Rate it, returns: { stars: integer } }
  - id: orders
    type: each
    in: \${{ input.items }}
    steps:
      - { id: twice, type: workflow, workflow: double, input: { n: '\${{ item }}' } }
      - { id: order, type: http, connector: api, method: POST, path: '/orders/\${{ twice.n }}', returns: { id: string } }
    output: \${{ [string(order.status), order.body.id, order.headers['location']] }}
  - { id: boss, type: approval, value: { limit: 5 }, edit: true }
  - { id: count, type: ask, returns: integer }
  - { id: go, type: wait, signal: go, returns: { ok: boolean } }
output:
  seen: \${{ [missing.status, rating.stars, boss.value.limit, count] }}
  plain: \${{ plain }}
  orders: \${{ orders }}
  ok: \${{ go.ok }}
  at: \${{ now() }}
`;
  const { runId } = await stack.run(yaml, { items: [1, 2] });
  await answer(runId, { approved: true, editedContent: { limit: 7 } });
  await answer(runId, { userInput: 3 });
  await client.runs.signal((await stack.waiting(runId)).runId, { signalName: 'go', payload: { ok: true } });

  const { faults, testCase } = await exported(runId);
  expect(faults).toEqual([]);
  expect(testCase.expect.output).toEqual({
    seen: [404n, 4n, 7n, 3n],
    plain: { status: 200n, body: '42' },
    orders: [
      ['201', '/orders/2', '/next'],
      ['201', '/orders/4', '/next'],
    ],
    ok: true,
  });
});

test('a version 2 rollback is played again, without the token and the cookie that a callee handed out', async () => {
  const { runId } = await stack.run(`version: 2
name: session
steps:
  - { id: login, type: http, connector: api, path: /session, returns: { access_token: string } }
  - id: pay
    type: http
    connector: api
    method: POST
    path: /orders
    headers: { cookie: "\${{ login.headers['set-cookie'] }}", x-token: '\${{ login.body.access_token }}' }
    undo: { type: http, connector: api, method: POST, path: /orders/undo }
  - { id: mail, type: http, connector: api, method: POST, path: /fail }
`);

  const { texts, faults, testCase } = await exported(runId);
  expect(faults).toEqual([]);
  expect(testCase.expect).toMatchObject({ status: 'failed', sagaStatus: 'COMPENSATED_FAILED' });
  expect(JSON.stringify(texts)).not.toMatch(/handed-out-8842|cookie-77120/);
});

test('a run that waits, was stopped or keeps no values is refused', async () => {
  const refusal = (message: string) => ({ code: 'RUN_NOT_EXPORTABLE', message: expect.stringContaining(message) });
  const { runId } = await stack.run(workflow('idle', '{id: go, type: wait_signal}'));
  await expect(client.runs.export(runId)).rejects.toMatchObject(refusal('has not ended'));
  await client.runs.stop(runId);
  await expect(exported(runId)).rejects.toMatchObject(refusal('was stopped'));
  const discreet = await stack.run(`record_steps: false\n${workflow('discreet', post('send', '/send'))}`);
  await expect(exported(discreet.runId)).rejects.toMatchObject(refusal('record_steps: false'));
});

test('the command writes files whose test passes, and does not write over other work', async () => {
  const { runId } = await stack.run(workflow('"../Odd: name"', '{id: ask, type: llm_call}'), 'hi');
  const cwd = scratch();
  const exportTo = () => cli(['runs', 'export', runId, '--to', 'case', '--server', stack.url], { cwd });

  expect(await exportTo()).toMatchObject({ code: 0, stderr: 'The test passes.\n' });
  expect(readdirSync(join(cwd, 'case')).sort()).toEqual(['odd-name.test.yaml', 'odd-name.yaml']);

  writeFileSync(join(cwd, 'case/odd-name.yaml'), 'mine');
  expect(await exportTo()).toMatchObject({ code: 2, stderr: expect.stringContaining('--force') });
  expect(readFileSync(join(cwd, 'case/odd-name.yaml'), 'utf8')).toBe('mine');
});
