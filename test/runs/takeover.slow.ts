// A worker that Temporal has given up still has its model call in flight, and another worker gets the next attempt.
import { afterEach, expect, jest, test } from '@jest/globals';
import { Outage } from '../../store/outage.js';
import { openEngine } from '../../workers/engine.js';
import { lineTo } from '../support/line.js';
import { serveModel } from '../support/servers.js';
import { startStack } from '../support/stack.js';
import { until } from '../support/temporal.js';

const SILENCE_MS = 2000;
/** The SDK times an attempt out by itself this long after the server has. */
const WORKERS_GRACE_S = 5;
const workflowYaml = 'version: 2\nname: ask\nsteps: [{ id: ask, type: llm, prompt: A question }]';

let model, stack, line, workers, answers, runId: string;

const startWorker = async (address: string) =>
  workers.push(
    await openEngine(stack.platform.config, {
      temporal: 'external',
      address,
      namespace: stack.namespace,
      worker: true,
    }),
  );

/** Starts a run whose call is in flight on one worker, cuts that worker off from Temporal, and starts another. */
async function cutOffInCall(silenceMs = SILENCE_MS) {
  answers = [];
  model = await serveModel(() => new Promise((resolve) => answers.push(resolve)));
  const settings = { providers: { local: model.provider }, limits: { max_silence_ms: silenceMs } };
  stack = await startStack(settings, { worker: false });
  line = await lineTo(stack.temporalAddress);
  workers = [];
  await startWorker(line.address);
  ({ runId } = await stack.runs.start({ workflowYaml }));
  await until('the model to be asked', () => model.requests.length === 1);
  line.cut();
  await startWorker(stack.temporalAddress);
}

const untilGivenUp = () =>
  until(
    'both sides to give the first attempt up',
    async () => {
      const { raw } = await stack.platform.temporal.workflow.getHandle(runId).describe();
      const [{ attempt, lastHeartbeatTime, lastStartedTime }] = raw.pendingActivities;
      return attempt > 1 && lastHeartbeatTime?.seconds - lastStartedTime?.seconds > SILENCE_MS / 1000 + WORKERS_GRACE_S;
    },
    60_000,
  );

afterEach(async () => {
  for (const answer of answers) answer('');
  line.mend();
  await Promise.all(workers.map((worker) => worker.close()));
  line.close();
  await stack.close();
  await model.close();
});

test("the second worker waits for the first one's reply, which a brief outage of the store does not lose", async () => {
  await cutOffInCall();
  await untilGivenUp();
  const outage = new Outage('The database', 'a blip', undefined);
  const appendSoon = jest.spyOn(workers[0].platform.store.events, 'appendSoon');
  appendSoon.mockRejectedValueOnce(outage).mockRejectedValueOnce(outage).mockRejectedValueOnce(outage);
  answers[0]('A reply');
  expect(await stack.finished(runId)).toMatchObject({ status: 'completed', output: 'A reply' });
  expect(model.requests).toHaveLength(1);
});

test.each([
  ['has given up', SILENCE_MS, untilGivenUp],
  ['cannot reach', 60_000, () => {}],
])('a stop cuts a call that Temporal %s', async (_, silenceMs, wait) => {
  await cutOffInCall(silenceMs);
  await wait();
  expect(model.countOpen()).toBe(1);
  await stack.runs.stop(runId);
  await until('the request to be cut', () => model.countOpen() === 0, 30_000);
  line.mend();
  expect((await stack.finished(runId)).status).toBe('stopped');
  expect(model.requests).toHaveLength(1);
});

test('a worker that has lost its claim gives the call up', async () => {
  await cutOffInCall();
  const silent = jest.spyOn(workers[0].platform.store.callClaims, 'renew').mockResolvedValue([]);
  await until('the second worker to ask', () => model.requests.length === 2, 60_000);
  silent.mockRestore();
  await until('the first request to be cut', () => model.countOpen() === 1);
  answers[1]('The second reply');
  expect((await stack.finished(runId)).output).toBe('The second reply');
});
