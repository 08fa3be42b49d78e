// Fermata's own outage pauses a run and never decides its outcome.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import Database from 'libsql';
import { serve, serveModel } from '../support/servers.js';
import { until } from '../support/temporal.js';
import { connectorAt, deploy, type Deployment, post } from './deployment.js';

/** Every deadline in these runs is shorter than the outage, and so is the time after which a worker hands a call on. */
const [DEADLINE_MS, OUTAGE_MS] = [6000, 11_000];
const LARGE = JSON.stringify({ text: 'large enough for the blobs '.repeat(2000) });

let on: Deployment, api: Awaited<ReturnType<typeof serve>>, model: Awaited<ReturnType<typeof serveModel>>;
let held: (() => void)[] = [];
const hold = () => new Promise<void>((release) => held.push(release));

beforeAll(async () => {
  api = await serve(async ({ url }) => {
    if (url.startsWith('/held')) await hold();
    return { status: url.endsWith('refused') ? 422 : 200, body: url === '/held_large' ? LARGE : '{}' };
  });
  model = await serveModel(() => hold().then(() => 'a reply'));
  const limits = { max_compensation_ms: DEADLINE_MS };
  on = await deploy({ connectors: [connectorAt('api', api.url)], providers: { local: model.provider }, limits });
});
afterAll(() => Promise.all([on?.close(), api?.close(), model?.close()]));

const once = { on_interrupt: 'fail' };
const WORKFLOWS = {
  timed: { steps: [post('held_first'), post('timed', { timeout_ms: DEADLINE_MS, ...once })] },
  large: { steps: [post('held_large', once)] },
  saga: { steps: [post('book', { compensation: 'cancel' }), post('held_refused'), post('cancel')] },
  agent: { steps: [{ id: 'ask', type: 'llm_call', ...once }] },
  locked: `
version: 2
name: locked
steps:
  - id: both
    type: group
    timeout: 8s
    lock: { key: stock, ttl: 6s }
    steps:
      - { id: first, type: http, connector: api, method: POST, path: /held_v2 }
      - { id: second, type: http, connector: api, method: POST, path: /second }
`,
};

/** Begins the outage while each run has a call in flight, and answers those calls during it. */
async function outlast(begin: () => unknown, end: () => unknown) {
  [api.calls.length, model.requests.length, held] = [0, 0, []];
  const runIds = await Promise.all(Object.values(WORKFLOWS).map((workflow) => on.start(workflow, 'x')));
  await until('every run to make its call', () => held.length === runIds.length);
  await begin();
  for (const release of held) release();
  await sleep(OUTAGE_MS);
  const readiness = await on.ask('/readyz');
  await end();

  const runs = await Promise.all(runIds.map(on.finished));
  expect(runs.map(({ status, sagaStatus, error }) => [status, sagaStatus, error?.code])).toEqual([
    ['completed', 'UNSPECIFIED', undefined],
    ['completed', 'UNSPECIFIED', undefined],
    ['failed', 'COMPENSATED_FAILED', 'HTTP_ERROR'],
    ['completed', 'UNSPECIFIED', undefined],
    ['completed', 'UNSPECIFIED', undefined],
  ]);
  const paths = api.calls.map(({ url }) => url);
  expect(paths).toEqual([...new Set(paths)]);
  expect(model.requests).toHaveLength(1);
  await until('the gateway to be ready', async () => (await on.ask('/readyz')).status === 200);
  return readiness;
}

test('runs pause while the disk is full, and /readyz says so', async () => {
  const processes = [on.worker, on.gateway];
  const readiness = await outlast(
    () => processes.forEach((part) => part.fillDisk()),
    () => processes.forEach((part) => part.freeDisk()),
  );
  expect(readiness).toMatchObject({ status: 503, body: { message: expect.stringContaining('disk has room') } });
});

test('runs pause while the database takes no writes', async () => {
  const database = new Database(join(on.dataDir, 'fermata.db'));
  const readiness = await outlast(
    () => database.exec('pragma busy_timeout = 10000; begin immediate'),
    () => database.exec('rollback'),
  );
  database.close();
  expect(readiness.status).toBe(503);
});

test('after a worker was frozen, a write does not go on a connection that the callee has closed meanwhile', async () => {
  const pause = { id: 'pause', type: 'delay', parameters: { duration_ms: 1500 } };
  const steps = [{ id: 'all', type: 'foreach', children: [post('warm'), pause, post('write')] }];
  api.calls.length = 0;
  const runId = await on.start({ steps }, JSON.stringify(Array(20).fill('x')));
  await until('every item to pause', async () => {
    const { items } = (await on.ask(`/api/runs/${runId}/steps/pause`)).body;
    return items.length === 20;
  });
  on.worker.freeze();
  await sleep(7000);
  on.worker.thaw();
  expect((await on.finished(runId)).status).toBe('completed');
  expect(api.calls.filter(({ url }) => url === '/write')).toHaveLength(20);
});

test.each([
  ['is still to come', false],
  ['came meanwhile', true],
])('a worker that fell silent does not pay again for a model call whose reply %s', async (_when, isEarly) => {
  held = [];
  const asked = model.requests.length;
  const runId = await on.start({ steps: [{ id: 'ask', type: 'llm_call' }] }, 'a question');
  await until('the model to be asked', () => held.length === 1);
  on.worker.freeze();
  if (isEarly) held[0]();
  await sleep(OUTAGE_MS);
  on.worker.thaw();
  await sleep(3000);
  held.forEach((release) => release());
  expect(await on.finished(runId)).toMatchObject({ status: 'completed', output: 'a reply' });
  expect(model.requests).toHaveLength(asked + 1);
});
