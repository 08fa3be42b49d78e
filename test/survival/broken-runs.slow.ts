// A run that is damaged, or that Temporal cannot go on with, ends and says why. No other run notices.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Client, Connection } from '@temporalio/client';
import { folderName } from '../../store/blobs.js';
import { serve } from '../support/servers.js';
import { until } from '../support/temporal.js';
import { connectorAt, deploy, type Deployment, post } from './deployment.js';

let on: Deployment, api: Awaited<ReturnType<typeof serve>>, connection: Connection;

beforeAll(async () => {
  api = await serve();
  on = await deploy({ connectors: [connectorAt('api', api.url)] }, 'limit.numPendingActivities.error=5');
  connection = await Connection.connect({ address: on.temporal.address });
});
afterAll(() => Promise.all([connection?.close(), on?.close(), api?.close()]));

const closesInTemporal = (runId: string) =>
  until('the workflow to close', async () => {
    const { status } = await new Client({ connection }).workflow.getHandle(runId).describe();
    return status.name !== 'RUNNING';
  });

test('a run whose blobs are missing says so, and the processes start and serve the others', async () => {
  const workflow = { steps: [{ id: 'review', type: 'human_approval' }] };
  const large = 'too large to travel with the start '.repeat(2000);
  const [damaged, sound] = await Promise.all([on.start(workflow, large), on.start(workflow, large)]);
  await Promise.all([damaged, sound].map(on.waiting));
  await Promise.all([on.worker.kill(), on.gateway.kill()]);
  rmSync(join(on.dataDir, 'blobs', folderName(damaged)), { recursive: true });
  await Promise.all([on.worker.start(), on.gateway.start()]);

  const { items } = (await on.ask('/api/runs')).body;
  expect(items.filter(({ damage }) => damage).map(({ runId }) => runId)).toEqual([damaged]);
  expect(await on.view(damaged)).toMatchObject({ input: null, damage: expect.stringContaining('missing') });
  expect((await on.ask(`/api/runs/${damaged}/steps`)).body.items[0].input).toContain('[lost');

  for (const runId of [damaged, sound]) await on.ask(`/api/runs/${runId}/resume`, { stepId: 'review', approved: true });
  expect((await on.finished(sound)).status).toBe('completed');
  expect(await on.finished(damaged)).toMatchObject({ status: 'failed', error: { code: 'STORED_VALUE_LOST' } });
  await closesInTemporal(damaged);
});

test('a run whose commands Temporal keeps refusing fails, names the cause and rolls back', async () => {
  const wide = { id: 'all', type: 'foreach', input: JSON.stringify(Array(20).fill('x')), children: [post('send')] };
  const runId = await on.start({ steps: [post('book', { compensation: 'cancel' }), wide, post('cancel')] }, 'x');

  expect(await on.finished(runId)).toMatchObject({
    status: 'failed',
    error: { code: 'RUN_STUCK', message: expect.stringContaining('PendingActivitiesLimitExceeded') },
    sagaStatus: 'COMPENSATED_FAILED',
  });
  expect(api.calls.map(({ url }) => url)).toEqual(['/book', '/cancel']);
  await closesInTemporal(runId);
});
