// A run that completes before it has stored anything is stored whole, ahead of Temporal's record of it.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { MockActivityEnvironment } from '@temporalio/testing';
import { recordWhileOpen } from '../../activities/call.js';
import { serve } from '../support/servers.js';
import { startStack } from '../support/stack.js';
import { until } from '../support/temporal.js';

let api, stack;
let duringCall: (runId: string) => Promise<unknown>;

beforeAll(async () => {
  api = await serve(async ({ headers }) => {
    await duringCall(headers['idempotency-key'].split(':')[0]);
    return { body: { call: api.calls.length } };
  });
  const http = { baseUrl: api.url, allowedMethods: ['POST'], allowedPaths: ['/'] };
  stack = await startStack({ connectors: [{ name: 'api', type: 'http', http }] });
});
afterAll(async () => {
  await stack.close();
  await api.close();
});

const file = (steps: string) => `version: 2\nname: brief\nsteps: [${steps}]`;
const handleOf = (runId: string) => stack.platform.temporal.workflow.getHandle(runId);

async function runToTheEnd(steps: string) {
  const view = await stack.run(file(steps));
  const result = await handleOf(view.runId)
    .result()
    .catch((error) => error);
  const { events } = await stack.history(view.runId);
  const activities = events.flatMap((event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? []);
  return { view, result, activities, hasLostATask: events.some((event) => event.workflowTaskFailedEventAttributes) };
}

test('it needs no ordinary activity, and can be read and forked like any other', async () => {
  const steps = '{ id: a, type: set, value: 20 }, { id: b, type: set, value: "${{ a + 1 }}" }';
  const { view, activities } = await runToTheEnd(steps);
  expect([view.output, activities]).toEqual([21, []]);

  const types = [];
  for await (const { type } of stack.platform.store.events.read(view.runId)) types.push(type);
  const step = ['step.started', 'step.completed'];
  expect(types).toEqual(['run.started', ...step, ...step, 'run.completed']);

  const fork = await stack.runs.fork(view.runId, { startAtStepId: 'b' });
  expect((await stack.finished(fork.runId)).output).toBe(21);
});

test('a run that fails is stored by an ordinary activity', async () => {
  const { view, activities } = await runToTheEnd('{ id: a, type: fail, message: broken }');
  expect([view.status, activities]).toEqual(['failed', ['finish']]);
});

test('a call that overtakes the first events keeps the run from being stored whole', async () => {
  const idle = await startStack({}, { worker: false });
  try {
    const { store } = idle.platform;
    const { runId } = await idle.runs.start({ workflowYaml: file('{ id: a, type: set, value: 1 }') });
    const calling = (isLocal: boolean) => new MockActivityEnvironment({ isLocal }).run(recordWhileOpen, store, runId);
    await calling(true);
    expect((await store.runs.find(runId)).lastEventId).toBe(0);
    await calling(false);
    await store.events.append(runId, [{ type: 'run.started', workflow: 'brief', key: 'started', atMs: 0 }]);
    expect((await store.runs.find(runId)).lastEventId).toBe(1);
    const outcome = { status: 'completed', output: { text: '1' } };
    expect(await store.lifecycle.storeWhole(await store.runs.find(runId), { events: [], outcome })).toBeUndefined();
  } finally {
    await idle.close();
  }
});

// Temporal refuses a task that would close a workflow which has just been signalled, and has it done again.
test.each([
  ['stop the run', 'stop', { reason: 'too late' }],
  ['make the call again', 'signal', { signalName: 'unheard' }],
])('when its task is done again and would %s, Temporal ends with what was stored', async (_, signal, body) => {
  duringCall = (runId) => handleOf(runId).signal(signal, body);
  const write = '{ id: a, type: http, connector: api, method: POST, path: /, idempotent: true }';
  // On a busy machine the call may turn out slow, and the run is then not brief.
  const { view, result } = await until(
    'a run whose task is lost after it was stored',
    async () => {
      api.calls.length = 0;
      const ended = await runToTheEnd(write);
      const isStoredWhole = await stack.platform.store.runs.document(ended.view.runId, 'storedWholeBy');
      return isStoredWhole && ended.hasLostATask && ended;
    },
    60_000,
  );
  expect(view).toMatchObject({ status: 'completed', output: { body: { call: 1 } } });
  expect([result.status, JSON.parse(result.output.text)]).toEqual(['completed', view.output]);
  expect(api.calls).toHaveLength(1);
});
