import { afterAll, beforeAll, describe, expect, jest, test } from '@jest/globals';
import { publish as publishAll } from '../../operations/catalog/publish.js';
import { reconcile } from '../../operations/runs/reconciler.js';
import { composeStart } from '../../operations/runs/compose-start.js';
import { runOperations } from '../../operations/runs/local.js';
import { loadWorkflow } from '../../language/document/load.js';
import { LOCAL_CALLER } from '../../schemas/run.js';
import { openEngine } from '../../workers/engine.js';
import { lineTo } from '../support/line.js';
import { serve } from '../support/servers.js';
import { type Stack, startStack } from '../support/stack.js';
import { until } from '../support/temporal.js';

const flow = (name: string, steps: object[], root = {}) => JSON.stringify({ name, ...root, steps });
const step = (id: string, type: string, parameters = {}, rest = {}) => ({ id, type, parameters, ...rest });
const say = (id: string, value: string) => step(id, 'assign', { target: `${id}_value`, value });
const call = (id: string, workflow: string) => step(id, 'workflow_call', { workflow });
const post = (id: string, rest = {}) =>
  step(id, 'connector_call', { connector: 'shop', method: 'POST', path: `/${id}` }, rest);
const HELLO = flow('hello', [say('greet', 'hi ${input}')]);
const ASK = flow('ask', [step('ask', 'human_input')]);
const SAGA = [post('book'), post('pay', { compensation: 'refund' }), post('mail'), post('refund')];

let stack: Stack, shop;
const broken = new Set<string>();
const paths = () => shop.calls.splice(0).map(({ url }) => url);
const handle = (runId: string) => stack.platform.temporal.workflow.getHandle(runId);

async function eventsOf(runId: string) {
  const events = [];
  for await (const event of await stack.runs.events(runId)) events.push(event);
  return events;
}

beforeAll(async () => {
  shop = await serve(({ url }) => (broken.has(url) ? { status: 400 } : { body: url }));
  stack = await startStack({
    connectors: [
      { name: 'shop', type: 'http', http: { baseUrl: shop.url, allowedMethods: ['POST'], allowedPaths: ['/'] } },
    ],
    providers: { local: { type: 'openai-compatible', base_url: shop.url, model: 'unpriced' } },
    delivery_targets: { ops: { type: 'http', url: `${shop.url}/notice` } },
    limits: { max_value_bytes: 200_000, max_workflow_depth: 2 },
  });
});
afterAll(() => Promise.all([stack?.close(), shop.close()]));

// Side by side, as one of them sits out a time limit.
describe('starting', () => {
  const typed = flow('typed', [say('a', 'x')], { input_schema: { type: 'object', required: ['n'] } });
  const capped = flow('capped', [step('a', 'llm_call')], { budget: { max_cost_usd: 1 } });
  test.each([
    [
      'a broken child',
      { workflowYamls: [HELLO, 'name: x'] },
      { code: 'INVALID_WORKFLOW_YAML', issues: [{ path: 'workflowYamls[1]' }] },
    ],
    [
      'a call to nothing',
      { workflowYamls: [flow('p', [call('c', 'helo')]), HELLO] },
      { issues: [{ line: 1, hint: expect.stringContaining('hello') }] },
    ],
    [
      'a name used twice',
      { workflowYamls: [HELLO, flow('hello', [say('a', 'b')])] },
      { issues: [{ code: 'duplicate_workflow_name' }] },
    ],
    [
      'an unknown name',
      { workflow: 'drect' },
      { code: 'WORKFLOW_NOT_FOUND', message: expect.stringContaining("'direct'") },
    ],
    ['an input past the limit', { workflowYaml: HELLO, input: 'é'.repeat(100_001) }, { kind: 'too_large' }],
    ['an input against the schema', { workflowYaml: typed, input: '{"m":1}' }, { code: 'INVALID_INPUT' }],
    ['a cost cap with no price', { workflowYaml: capped }, { code: 'MODEL_UNPRICED' }],
  ])('%s is refused, and leaves no run', async (_title, body, refusal) => {
    const runs = runOperations(stack.platform, { scope: 'refused', subject: 'ann' });
    await expect(runs.start(body)).rejects.toMatchObject(refusal);
    expect((await runs.list()).items).toEqual([]);
  });

  test.concurrent('an idempotency key gives one run, which another scope cannot see', async () => {
    const start = (input) => stack.runs.start({ workflowYaml: HELLO, input }, { idempotencyKey: 'k', waitSeconds: 30 });
    const [first, second] = await Promise.all([start({ a: 1, b: 2 }), start({ b: 2, a: 1 })]);
    expect(second).toMatchObject({ runId: first.runId, status: 'completed', input: { a: 1, b: 2 } });
    await expect(start('else')).rejects.toMatchObject({ kind: 'conflict' });
    const foreign = runOperations(stack.platform, { scope: 'other', subject: 'local' });
    await expect(foreign.get(first.runId)).rejects.toMatchObject({ code: 'RUN_NOT_FOUND' });
  });

  test.concurrent('a large value passes through a child without entering the history', async () => {
    const input = 'v'.repeat(150_000);
    const { runId, output, lineage } = await stack.run([flow('p', [call('c', 'hello')]), HELLO], input);
    expect(output).toBe(`hi ${input}`);
    expect(lineage.subWorkflow.childRuns).toMatchObject([{ stepId: 'c', attempt: 1 }]);
    expect(await stack.runs.steps(runId, 'c')).toMatchObject([{ status: 'completed', input, output }]);
    expect(JSON.stringify(await stack.history(runId)).length).toBeLessThan(input.length);
  });

  test.concurrent('a run calls the revision that was current when it started', async () => {
    const publish = (yaml) =>
      publishAll(stack.platform, LOCAL_CALLER, { world: 'commons', documents: [{ path: 'shared', yaml }] });
    await publish(flow('shared', [say('a', 'old')]));
    const { runId } = await stack.run(flow('p', [step('ask', 'human_input'), call('c', 'shared')]));
    await publish(flow('shared', [say('a', 'new')]));
    await stack.runs.resume(runId, { stepId: 'ask', userInput: 'go' });
    expect(await stack.runs.get(runId, { waitSeconds: 30 })).toMatchObject({ status: 'completed', output: 'old' });
  });

  test.concurrent('with Temporal unreachable a start is refused, leaves no run, and frees its key', async () => {
    const line = await lineTo(stack.temporalAddress);
    const target = { address: line.address, namespace: stack.namespace };
    const engine = await openEngine(stack.platform.config, { temporal: 'external', ...target, worker: false });
    line.close();

    const caller = { scope: 'cut-off', subject: 'ann' };
    const start = (platform) =>
      runOperations(platform, caller).start({ workflowYaml: HELLO }, { idempotencyKey: 'k', waitSeconds: 30 });
    await expect(start(engine.platform).finally(() => engine.close())).rejects.toMatchObject({ kind: 'unavailable' });
    expect((await runOperations(stack.platform, caller).list()).items).toEqual([]);
    expect((await start(stack.platform)).status).toBe('completed');
  });

  test.concurrent('endless nesting fails by the name of its limit', async () => {
    const { error } = await stack.run(flow('deep', [call('c', 'deep')]));
    expect(error.message).toContain('limits.max_workflow_depth (2)');
  });

  test.concurrent('last_run is empty at first, and then the latest output', async () => {
    const yaml = flow('tally', [say('a', '${last_run.output}+')]);
    expect([(await stack.run(yaml)).output, (await stack.run(yaml)).output]).toEqual(['+', '++']);
  });
});

describe('answering', () => {
  test("a descendant's wait is shown and answered at the root, by an approver only", async () => {
    const child = flow('gate', [step('ok', 'human_approval', { approvers: 'boss' })]);
    const { runId, pending } = await stack.run([flow('p', [call('c', 'gate')]), child], 'draft');
    expect(pending[0].runId).not.toBe(runId);
    const answer = { stepId: 'ok', approved: true };
    await expect(stack.runs.resume(runId, answer)).rejects.toMatchObject({ kind: 'forbidden' });
    await runOperations(stack.platform, { scope: 'default', subject: 'boss' }).resume(runId, answer);
    expect(await stack.runs.get(runId, { waitSeconds: 30 })).toMatchObject({ status: 'completed', pending: [] });
    await expect(stack.runs.resume(runId, answer)).rejects.toMatchObject({ code: 'RUN_ENDED' });
    await expect(stack.runs.stop(runId)).rejects.toMatchObject({ code: 'RUN_ENDED' });
  });

  test('a secret reaches no history or event, whether it comes early, on time, late or misaddressed', async () => {
    const use = step('use', 'secure_connector_call', {
      connector: 'shop',
      path: '/use',
      stdin_template: '[[secure:pin]]',
    });
    const steps = [
      step('go', 'wait_signal'),
      step('key', 'secure_input', { variable: 'pin' }),
      use,
      step('end', 'human_input'),
    ];
    const { runId } = await stack.run(flow('vault', steps));
    const tell = (stepId) => stack.runs.resume(runId, { stepId, userInput: 'hunter2' });
    await tell('key');
    await stack.runs.signal(runId, { signalName: 'default' });
    await stack.runs.get(runId, { waitSeconds: 30 });
    await tell('kye');
    await tell('key');
    await until('the last question', async () => (await stack.runs.get(runId)).pending[0]?.stepId === 'end');
    await tell('key');
    await stack.runs.resume(runId, { stepId: 'end', userInput: 'in-clear' });

    const events = await eventsOf(runId);
    expect(events.filter(({ type }) => type === 'signal.rejected')).toHaveLength(3);
    expect(shop.calls.splice(0)).toMatchObject([{ body: 'hunter2' }]);
    const signals = (await stack.history(runId)).events.flatMap(
      (event) => event.workflowExecutionSignaledEventAttributes?.input.payloads ?? [],
    );
    const recorded = signals.map(({ data }) => Buffer.from(data).toString()).join() + JSON.stringify(events);
    expect([recorded.includes('in-clear'), recorded.includes('hunter2')]).toEqual([true, false]);
  });
});

describe('after a failure', () => {
  test('a halted rollback is resumed, and a fork starts at the step that was undone', async () => {
    broken.add('/mail').add('/refund');
    const { runId, sagaStatus } = await stack.run(flow('saga', SAGA));
    expect([sagaStatus, paths()]).toEqual(['COMPENSATION_DEAD_LETTER', ['/book', '/pay', '/mail', '/refund']]);

    broken.clear();
    await stack.runs.retryCompensation(runId);
    expect([(await stack.finished(runId)).sagaStatus, paths()]).toEqual(['COMPENSATED_FAILED', ['/refund']]);
    await expect(stack.runs.retryCompensation(runId)).rejects.toMatchObject({ code: 'NOT_DEAD_LETTER' });

    await expect(stack.runs.fork(runId, { startAtStepId: 'mail' })).rejects.toMatchObject({
      code: 'FORK_SKIPS_UNDONE_STEP',
    });
    const fork = await stack.runs.fork(runId, {}, { waitSeconds: 30 });
    expect([fork.status, paths()]).toEqual(['completed', ['/pay', '/mail']]);
    expect(fork.lineage.retryFork).toMatchObject({ sourceRunId: runId, attempt: 1, startAtStepId: 'pay' });

    const workflowYaml = flow('saga', [say('mail', '${book} ${who}')]);
    const body = { startAtStepId: 'mail', workflowYaml, variableOverrides: { who: 'ann' }, force: true };
    expect((await stack.runs.fork(runId, body, { waitSeconds: 30 })).output).toBe('/book ann');
  });

  test('on_failure announces each failure and forks as often as it says', async () => {
    broken.add('/mail');
    const on_failure = { action: 'fork_from_failed_step', max_attempts: 1, notify: 'ops' };
    const { runId } = await stack.run(flow('again', [post('book'), post('mail')], { on_failure }));
    const fork = await until('a fork', async () => (await stack.runs.get(runId)).lineage.retryFork.childRuns[0]);
    await handle(fork.runId)
      .result()
      .catch(() => {});
    expect((await stack.finished(fork.runId)).lineage.retryFork.childRuns).toEqual([]);
    expect(paths()).toEqual(['/book', '/mail', '/notice', '/mail', '/notice']);
    broken.clear();
  });
});

describe('the reconciler', () => {
  const settled = (runId) =>
    until('the run to be closed', async () => {
      await Promise.all([reconcile(stack.platform), reconcile(stack.platform)]);
      const view = await stack.runs.get(runId);
      return view.finishedAt && view;
    });

  test('a terminated run is stopped with its child, frees its lease, and forks only from the top', async () => {
    const lock = (on_conflict) => step('lock', 'lease', { key: 'door', on_conflict });
    const { runId, pending } = await stack.run([flow('p', [lock('fail'), call('c', 'ask')]), ASK]);
    const next = await stack.runs.start({ workflowYaml: flow('next', [lock('wait')]) });
    await handle(runId).terminate('by hand');
    expect(await settled(runId)).toMatchObject({ status: 'stopped', stopReason: 'by hand', pending: [] });
    expect((await settled(pending[0].runId)).status).toBe('stopped');
    expect((await stack.finished(next.runId)).status).toBe('completed');
    expect((await eventsOf(runId)).filter(({ type }) => type === 'run.stopped')).toHaveLength(1);
    await expect(stack.runs.fork(runId, { startAtStepId: 'c' })).rejects.toMatchObject({ code: 'FORK_STATE_LOST' });
  });

  test("a terminated child fails its parent's step", async () => {
    const { runId, pending } = await stack.run([flow('p', [call('c', 'ask')]), ASK]);
    await handle(pending[0].runId).terminate();
    expect(await settled(runId)).toMatchObject({ status: 'failed', error: { stepId: 'c' } });
  });

  test('a row whose start was cut short by a crash is started', async () => {
    const draft = {
      runId: 'stranded',
      caller: LOCAL_CALLER,
      plan: loadWorkflow(HELLO).plan,
      input: { text: 'you' },
      startedAtMs: 1,
    };
    const start = await composeStart(stack.platform, draft);
    const { runs, lifecycle } = stack.platform.store;
    await runs.create({ documents: { start }, origin: { kind: 'api' }, startedAtMs: 1 });
    // Skips the seconds that the reconciler leaves to whoever wrote the row.
    const claimIdle = lifecycle.claimIdle.bind(lifecycle);
    jest
      .spyOn(lifecycle, 'claimIdle')
      .mockImplementation((phase, idleMs, limit) => claimIdle(phase, phase === 'starting' ? 0 : idleMs, limit));
    expect((await settled('stranded')).output).toBe('hi you');
    jest.restoreAllMocks();
  });
});
