import { expect, test } from '@jest/globals';
import { post, useApiStack, workflow } from '../support/api-stack.js';

const on = useApiStack({ limits: { max_history_events: 30, max_compensation_ms: 6000 } });
const numbers = (count) => Array.from({ length: count }, (_, index) => `${index}`);

async function hasContinued(runId) {
  const [started] = (await on.stack.history(runId)).events;
  return Boolean(started.workflowExecutionStartedEventAttributes.continuedExecutionRunId);
}

test.concurrent('a fan-out continues as new around an open wait, and repeats no call', async () => {
  const each = `{id: each, type: foreach, parameters: {output: json}, children: [${post('send', '/each/${index}')}]}`;
  const both = `{id: both, type: parallel, parameters: {output: json}, children: [{id: boss, type: human_input}, ${each}]}`;
  const runId = await on.start(workflow('wide', [both]), numbers(50));
  await on.called('/each/', 50);
  await on.stack.runs.resume(runId, { stepId: 'boss', userInput: 'fine' });

  const { output } = await on.stack.finished(runId);
  expect(JSON.parse(output as string)).toEqual({ boss: 'fine', each: numbers(50).map(Number) });
  expect(on.paths('/each/').sort()).toEqual(numbers(50).sort());
  expect(await hasContinued(runId)).toBe(true);
  const events = await on.events(runId);
  expect(events.map(({ id }) => id)).toEqual(events.map((_, index) => index + 1));
  expect(events.filter(({ type }) => /^(run|wait)\.started$/.test(type))).toHaveLength(2);
});

test.concurrent('a loop and its rollback continue as new, and undo every pass in reverse', async () => {
  const pass = [post('pay', '/loop/pay', 'input: "${iteration}", compensation: undo'), post('undo', '/loop/undo')];
  const loop = `{id: loop, type: while, parameters: {max_iterations: 6}, children: [${pass}]}`;
  const { runId, sagaStatus } = await on.stack.run(workflow('long', [loop, post('last', '/loop/fail')]));

  expect(sagaStatus).toBe('COMPENSATED_FAILED');
  expect(on.calls('/loop/pay').map(({ body }) => body)).toEqual(numbers(6));
  expect(on.calls('/loop/undo').map(({ body }) => body)).toEqual(numbers(6).reverse());
  expect(await hasContinued(runId)).toBe(true);
});

test.concurrent('a rollback that outlasts its deadline is dead-lettered', async () => {
  const steps = [post('a', '/slow/a', 'compensation: undo'), post('b', '/slow/fail'), post('undo', '/slow/hang')];
  expect((await on.stack.run(workflow('slow', steps))).deadLetter).toMatchObject({
    stepId: 'undo',
    error: 'compensation phase deadline exceeded after 6000ms',
  });
});

test.concurrent('a run with a large input is given longer for each workflow task', async () => {
  const secondsFor = async (input) => {
    const { runId } = await on.stack.run(workflow('large', ['{id: keep, type: checkpoint}']), input);
    const [started] = (await on.stack.history(runId)).events;
    return Number(started.workflowExecutionStartedEventAttributes.workflowTaskTimeout.seconds);
  };
  expect(await Promise.all(['a', 'a'.repeat(2 ** 20)].map(secondsFor))).toEqual([5, 8]);
});
