import { describe, expect, test } from '@jest/globals';
import { finalState } from '../../kernel/interpreter.js';
import { virtual } from '../support/virtual.js';
import { failed, holds, WRITE, workflowOf } from './table.js';

const saga = ({ last = '', undo = '' } = {}) => `
  - { id: hold, ${WRITE}, compensation: free }
  - { id: free, ${WRITE} }
  - { id: pay, ${WRITE}, compensation: refund }
  - { id: refund, ${WRITE}${undo} }
  - { id: ship, ${WRITE}${last} }`;
const fine = { hold: { output: 'H' }, pay: { output: 'P' }, ship: {}, free: {}, refund: {} };
const given = (mocks: object = {}) => ({ input: 'in', mocks: { ...fine, ship: { error: 'lost' }, ...mocks } });
const undone = { status: 'failed', sagaStatus: 'COMPENSATED_FAILED' };
const dead = { status: 'failed', sagaStatus: 'COMPENSATION_DEAD_LETTER' };

describe('a saga', () => {
  const perItem = `[{ id: all, type: foreach, parameters: { max_concurrent_workers: 1 }, children: [{ id: pay, ${WRITE}, compensation: refund }, { id: refund, ${WRITE}, input: '\${index}:\${input}' }] }]`;
  const looping = `[{ id: pay, ${WRITE}, compensation: refund }, { id: ship, ${WRITE}, next: pay }, { id: refund, ${WRITE} }]`;
  const parent = `[{ id: hold, ${WRITE}, compensation: free }, { id: kid, type: workflow_call, workflow: kid }, { id: free, ${WRITE} }]`;
  // prettier-ignore
  holds([
    ['falls through its compensation steps', saga(), { mocks: fine }, { called: ['hold', 'pay', 'ship'], sagaStatus: 'UNSPECIFIED' }],
    ['undoes the newest first, with its output and key, and keeps the first error', saga(), given(), { ...undone, error: { message: 'lost', stepId: 'ship' }, sent: ['in', 'H', 'P', 'P', 'H'], keys: ['hold', 'pay', 'ship', 'pay:undo', 'hold:undo'].map((key) => `test-run:${key}`) }],
    ['does not undo a call that was refused', saga(), given({ pay: { error: 'no' } }), { ...undone, called: ['hold', 'pay', 'free'] }],
    ['undoes an uncertain call, with its input', saga(), given({ pay: { timeout: true } }), { ...undone, called: ['hold', 'pay', 'refund', 'free'], sent: ['in', 'H', 'H', 'H'] }],
    ['undoes nothing after a recovery', saga({ last: ', on_error: { strategy: skip }' }), given(), { called: ['hold', 'pay', 'ship'] }],
    ['undoes nothing on a plain stop', saga(), { ...given({ ship: { after_ms: 99 } }), stop: { afterMs: 5 } }, { status: 'stopped', called: ['hold', 'pay', 'ship'] }],
    ['undoes a call that a compensating stop cut off', saga(), { ...given({ pay: { after_ms: 99 } }), stop: { afterMs: 5, compensate: true } }, { ...undone, status: 'stopped', called: ['hold', 'pay', 'refund', 'free'] }],
    ['is not stopped while it rolls back', saga(), { ...given({ refund: { after_ms: 99 } }), stop: { afterMs: 5 } }, undone],
    ['retries an undo', saga({ undo: ', retry: { max_attempts: 2 }' }), given({ refund: [{ error: 'busy' }, {}] }), undone],
    ['halts at an undo that fails, whatever its on_error', saga({ undo: ', on_error: { strategy: skip }' }), given({ refund: { error: 'no' } }), { ...dead, deadLetter: { stepId: 'refund', remaining: 2, cause: { message: 'lost' } } }],
    ['gives an undo 30 s, and does not retry its timeout', saga({ undo: ', retry: { max_attempts: 2 }' }), given({ refund: { timeout: true } }), { ...dead, elapsedMs: 30_000 }],
    ['has a deadline for the whole rollback', saga(), { ...given({ refund: { after_ms: 800 }, free: { after_ms: 800 } }), limits: { max_compensation_ms: 1000 } }, { ...failed('COMPENSATION_FAILED', 'deadline exceeded after 1000ms'), deadLetter: { remaining: 1 } }],
    ['undoes each visit under its own key', looping, given({ ship: [{}, { error: 'lost' }] }), { ...undone, keys: ['pay', 'ship', 'pay#2', 'ship#2', 'pay#2:undo', 'pay:undo'].map((key) => `test-run:${key}`) }],
    ["undoes each item, with the item's variables", perItem, { input: ['a', 'b', 'c'], mocks: { pay: [{ output: 'A' }, { output: 'B' }, { error: 'no' }], refund: {} } }, { ...undone, sent: ['a', 'b', 'c', '1:B', '0:A'] }],
    ['lets a failed child undo its own effects first', parent, { ...given(), with: [`name: kid\nsteps: ${looping}`] }, { ...undone, called: ['hold', 'kid', 'pay', 'ship', 'refund', 'free'] }],
  ]);

  test('resumes a dead letter at the undo that failed', async () => {
    const first = await virtual(workflowOf(saga()), given({ free: { error: 'no' } }));
    const { snapshot } = finalState(first.state);
    const entry = () => ({ kind: 'retry-compensation', snapshot }) as const;
    const second = await virtual(workflowOf(saga()), { ...given(), entry });
    expect(second).toMatchObject({ ...undone, keys: ['test-run:hold:undo'], error: { message: 'lost' } });
  });

  test("hands a fork the earlier steps' outputs, and their effects to undo", async () => {
    const first = await virtual(workflowOf(saga()), { ...given({ ship: { after_ms: 99 } }), stop: { afterMs: 5 } });
    const { snapshot } = finalState(first.state);
    const at = { startAtStepId: 'pay', variableOverrides: {} };
    const fork = await virtual(workflowOf(saga()), {
      ...given(),
      entry: (start) => ({ kind: 'fork', start, snapshot, at }),
    });
    expect(fork).toMatchObject({ ...undone, called: ['pay', 'ship', 'refund', 'free'], sent: ['H', 'P', 'P', 'H'] });
  });
});
