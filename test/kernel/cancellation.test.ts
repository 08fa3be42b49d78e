import { describe } from '@jest/globals';
import { failed, holds, READ, say, WRITE } from './table.js';

const slow = { after_ms: 5000 };
const SKIP = 'on_error: { strategy: skip, default_output: skipped }';
const saga = `{ id: pay, ${WRITE}, compensation: undo }, { id: undo, ${WRITE} }`;
const undone = { sagaStatus: 'COMPENSATED_FAILED' };

describe('a timeout around other steps', () => {
  const loop = (body: string) =>
    `[{ id: a, type: while, parameters: { max_iterations: 1 }, timeout_ms: 1000, ${SKIP}, children: [${body}] }]`;
  const calling = `[{ id: a, type: workflow_call, workflow: kid, timeout_ms: 1000, ${SKIP} }]`;
  // prettier-ignore
  holds([
    ['is an ordinary failure if they only read', loop(`{ id: b, ${READ} }`), { mocks: { b: slow } }, { output: 'skipped', elapsedMs: 1000 }],
    ["is not caught by an inner step's on_error", loop(`{ id: b, type: delay, duration_ms: 5000, ${SKIP} }, { id: c }`), {}, { output: 'skipped', steps: ['a', 'a_iter_0.b'] }],
    ['is uncertain once one has written, and undoes it', loop(`${saga}, { id: b, type: delay, duration_ms: 5000 }`), { mocks: { pay: {}, undo: {} } }, { ...failed('TIMEOUT'), ...undone }],
    ['closes their waits', loop('{ id: b, type: human_input }'), {}, { output: 'skipped', pending: [] }],
    ['has a child undo its effects, and can then be handled', calling, { with: [`name: kid\nsteps: [${saga}, { id: b, type: human_input }]`], mocks: { pay: {}, undo: {} } }, { output: 'skipped', called: ['a', 'pay', 'undo'] }],
  ]);
});

describe('a cancelled step', () => {
  const each = (body: string, more = '') => `[{ id: a, type: foreach, children: [${body}]${more} }]`;
  const lock = (id: string, more = '') => `{ id: ${id}, type: lease, key: k, ttl_ms: 5000${more} }`;
  const filling = `[{ id: a, type: parallel, children: [{ id: x, type: cache, timeout_ms: 100, ${SKIP} }, { id: y, type: cache }] }]`;
  // prettier-ignore
  holds([
    ['is undone with its siblings when an item fails', each(saga), { input: [1, 2, 3], mocks: { pay: [{ output: 'done' }, slow, { error: 'no', after_ms: 9 }], undo: {} } }, { status: 'failed', ...undone, sent: ['1', '2', '3', '2', 'done'] }],
    ['is not retried', each(`{ id: b, retry: { max_attempts: 5 } }`), { input: [1], mocks: { b: slow }, stop: { afterMs: 9 } }, { status: 'stopped', called: ['a_item_0.b'] }],
    ['is no item error to go on from', each('{ id: b }', ', parameters: { on_item_error: continue, max_concurrent_workers: 1 }'), { input: [1, 2], mocks: { b: slow }, stop: { afterMs: 9 } }, { status: 'stopped', sent: ['1'] }],
    ['gives up its place in the queue for a lease', `[${lock('a')}, ${lock('b', `, on_conflict: wait, timeout_ms: 100, ${SKIP}`)}, ${lock('c', ', on_conflict: wait')}]`, {}, { elapsedMs: 5000 }],
    ['leaves a cache entry for another to fill', filling, { mocks: { x: slow, y: { output: 'Y' } } }, { output: 'skipped\n---\nY' }],
    ["passes a compensating stop on to a child", `[{ id: a, type: workflow_call, workflow: kid }, { id: z, ${say('z')} }]`, { with: [`name: kid\nsteps: [${saga}, { id: b, type: delay }]`], mocks: { pay: {}, undo: {} }, stop: { afterMs: 9, compensate: true } }, { status: 'stopped', called: ['a', 'pay', 'undo'] }],
  ]);
});
