// node test/replay/record-histories.js: records the scenarios that have no history yet. A released history is never recorded again.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { createClient } from '../../dist/client/index.js';
import { startCluster } from '../support/cluster.js';
import { INTERRUPTED, SCENARIOS } from './scenarios.js';

const fileOf = (name) => new URL(`../fixtures/histories/${name}.json`, import.meta.url);

const api = createServer(
  ({ url }, response) => url === '/hang' || response.writeHead(url === '/fail' ? 422 : 200).end('ok'),
);
await once(api.listen(0, '127.0.0.1'), 'listening');
const http = {
  baseUrl: `http://127.0.0.1:${api.address().port}`,
  allowedMethods: ['GET', 'POST'],
  allowedPaths: ['/'],
};
const dir = await mkdtemp(join(tmpdir(), 'fermata-record-'));
const config = { connectors: [{ name: 'api', type: 'http', http }], limits: { max_history_events: 70 } };
const cluster = await startCluster(dir, { config });
const connection = await Connection.connect({ address: cluster.temporal.address });
const client = new Client({ connection });
const { workflow } = client;
const fermata = createClient({ url: cluster.gateways[0].url });
const { runs } = fermata;

async function save(name, workflowId, executionId) {
  const history = await workflow.getHandle(workflowId, executionId).fetchHistory();
  const anonymous = historyToJSON(history).replaceAll(`@${hostname()}`, '@host');
  await writeFile(fileOf(name), JSON.stringify({ workflowId, history: JSON.parse(anonymous) }));
  const { continuedExecutionRunId } = history.events[0].workflowExecutionStartedEventAttributes;
  if (continuedExecutionRunId) await save(`${name}-before`, workflowId, continuedExecutionRunId);
}

async function saveFirstOfType(name, type) {
  if (existsSync(fileOf(name))) return;
  for (; ; await sleep(200))
    for await (const { workflowId } of workflow.list({
      query: `WorkflowType = '${type}' AND ExecutionStatus = 'Completed'`,
    }))
      return save(name, workflowId);
}

/** Starts a run, lets `end` bring it to its end, and saves its history. */
async function record(name, workflowYamls, end, waitSeconds) {
  if (existsSync(fileOf(name))) return;
  const run = await runs.start({ workflowYamls, input: 'order' }, { waitSeconds });
  await end(run);
  await workflow.result(run.runId).catch(() => {});
  await save(name, run.runId);
}

async function approve({ runId, pending }) {
  for (const { stepId } of pending) await runs.resume(runId, { stepId, approved: true });
}

try {
  for (const [name, workflowYamls] of Object.entries(SCENARIOS)) await record(name, workflowYamls, approve, 60);
  await saveFirstOfType('lock', 'lease');
  await record('stopped', INTERRUPTED, ({ runId }) => runs.stop(runId, {}), 5);
  await record('cancelled', INTERRUPTED, ({ runId }) => workflow.getHandle(runId).cancel(), 5);

  const schedule = {
    scheduleId: 'yearly',
    cronExpression: '0 0 1 1 *',
    overlap: 'skip',
    workflow: { workflowName: 'nap' },
  };
  await fermata.catalog.create({
    yaml: '{name: nap, steps: [{id: nap, type: delay, parameters: {duration_ms: 500}}]}',
  });
  await fermata.schedules.create(schedule);
  await sleep(2000);
  for await (const { scheduleId } of client.schedule.list()) await client.schedule.getHandle(scheduleId).trigger();
  await saveFirstOfType('fire', 'scheduleFire');
} finally {
  await connection.close();
  await cluster.close();
  api.close().closeAllConnections();
  await rm(dir, { recursive: true });
}
