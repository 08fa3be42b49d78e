import { describe, expect, test } from '@jest/globals';
import { virtual } from '../support/virtual.js';
import { failed, holds, say, WRITE } from './table.js';

const then = (type: string, parameters: string, value = '${input}') =>
  `[{ id: a, type: ${type}, parameters: { ${parameters} } }, { id: b, ${say(value)} }]`;
const answered = (answer: object) => ({ input: 'draft', answers: { a: answer } });
const DAY_MS = 86_400_000;

describe('people', () => {
  const approval = (parameters = '') => then('human_approval', parameters, '${steps.a.branch_key} ${input}');
  const tool = `[{ id: a, type: tool_call, parameters: { tool: pay } }]`;
  const guarded = { mocks: { a: { needs_approval: true, output: 'paid' } } };
  // prettier-ignore
  holds([
    ['an unanswered question waits', approval('prompt: Send?'), { input: 'x' }, { status: 'waiting', pending: [{ kind: 'human_approval', prompt: 'Send?', content: 'x' }] }],
    ['an approval passes the content on', approval(), answered({ approved: true }), { output: 'true draft' }],
    ['or its edited form', approval(), answered({ approved: true, editedContent: ' new ', userInput: 'note' }), { output: 'true new' }],
    ['a rejection fails the step', approval(), answered({ approved: false }), failed('APPROVAL_REJECTED', 'Human approval rejected')],
    ['or goes on with the feedback', approval('on_reject: skip'), answered({ approved: false, feedback: 'shorter' }), { output: 'false [Previous content]\ndraft\n\n[User feedback]\nshorter' }],
    ['an approval can wait a month for its default', approval('timeout: 2592000, timeout_default_decision: approve'), answered({ timeout: true }), { output: 'true draft', elapsedMs: 30 * DAY_MS }],
    ['a late answer changes nothing', approval('timeout: 60'), answered({ approved: true, after_ms: 61_000 }), { status: 'failed', elapsedMs: 60_000 }],
    ['the approver is recorded', then('human_approval', 'approvers: [ann]', '${steps.a.annotations.approval.by}'), answered({ approved: true, by: 'ann' }), { output: 'ann' }],
    ['human_input sets its variable', then('human_input', 'variable: city', '${city}'), answered({ userInput: 'Oslo' }), { output: 'Oslo' }],
    ['human_input enforces a written timeout', then('human_input', 'timeout: 5'), answered({ timeout: true }), { ...failed('TIMEOUT', 'Human input timed out'), elapsedMs: 5000 }],
    ['secure_input outputs a mask', then('secure_input', ''), answered({ userInput: 'hunter2' }), { output: '[secure input captured]' }],
    ['secure_input refuses an empty answer', then('secure_input', ''), answered({ approved: true }), failed('SECURE_INPUT_REQUIRED')],
    ['each item of a fan-out has its own wait', '[{ id: a, type: foreach, parameters: { output: json }, children: [{ id: q, type: human_input }] }]', { input: ['x', 'y'], answers: { 'a_item_1.q': { userInput: 'Y' }, q: { userInput: 'X', after_ms: 9 } } }, { output: '["X","Y"]' }],
    ['an approved tool runs once', tool, { ...guarded, answers: { a: { approved: true } } }, { output: 'paid', called: ['a'] }],
    ['a rejected tool never runs', tool, { ...guarded, answers: { a: { approved: false, feedback: 'no' } } }, { ...failed('approval_denied', 'approval rejected: no'), called: [] }],
    ['a tool approval lasts a week', tool, { ...guarded, answers: { a: { timeout: true } } }, { ...failed('tool_approval_deadline_exceeded'), elapsedMs: 7 * DAY_MS }],
    ['a stop ends a wait', approval(), { stop: { afterMs: 5, reason: 'moot' } }, { status: 'stopped', stopReason: 'moot' }],
  ]);

  test('an answer from someone who is no approver is rejected', async () => {
    const run = virtual(`steps: ${approval('approvers: [ann]')}`, answered({ approved: true, by: 'bob' }));
    await expect(run).rejects.toThrow("'bob' is not among the approvers");
  });
});

describe('signals', () => {
  const after = (delayMs: number) =>
    `[{ id: nap, type: delay, duration_ms: ${delayMs} }, { id: a, type: wait_signal, signal_name: Paid }]`;
  const signal = (afterMs: number, payload?: string) => ({ afterMs, signalName: 'PAID', payload });
  // prettier-ignore
  holds([
    ['give their payload', after(0), { signals: [signal(5, 'p')] }, { output: 'p' }],
    ['leave the input if they have none', after(0), { input: 'x', signals: [signal(5)] }, { output: 'x' }],
    ['are kept when early, the latest of them', after(9000), { signals: [signal(1, 'old'), signal(2, 'new')] }, { output: 'new' }],
    ['are kept for ten minutes only', after(700_000), { signals: [signal(1, 'p')] }, { status: 'waiting' }],
    ['can be given up on', then('wait_signal', 'signal_name: go, timeout_ms: 250'), answered({ timeout: true }), failed('TIMEOUT', "signal 'go' timed out after 250ms")],
  ]);
});

describe('leases', () => {
  const take = (id: string, more = '') => `{ id: ${id}, type: lease, parameters: { key: k, ttl_ms: 5000, ${more} } }`;
  const proof = "holder_token: '${a}', generation: '${steps.a.annotations.lease.generation}'";
  const generation = `{ id: z, ${say('${steps.b.annotations.lease.generation}')} }`;
  const holder = { with: [`name: kid\nsteps: [${take('k')}, { id: boom, ${WRITE} }]`] };
  const afterChild = `[{ id: a, type: workflow_call, workflow: kid, on_error: { strategy: skip } }, ${take('b')}]`;
  // prettier-ignore
  holds([
    ['are not re-entrant', `[${take('a')}, ${take('b')}]`, {}, failed('LEASE_REJECTED', 'LeaseBusy')],
    ['pass to a waiter on expiry, in a new generation', `[${take('a')}, ${take('b', 'on_conflict: wait')}, ${generation}]`, {}, { output: '2', elapsedMs: 5000 }],
    ['are waited for only so long', `[${take('a')}, ${take('b', 'on_conflict: wait, wait_timeout_ms: 1000')}]`, {}, failed('LEASE_REJECTED', 'WaitTimeout')],
    ['are free once released', `[${take('a')}, ${take('r', `action: release, ${proof}`)}, ${take('b')}]`, {}, { elapsedMs: 0 }],
    ['cannot be renewed once expired', `[${take('a')}, { id: nap, type: delay, duration_ms: 6000 }, ${take('r', `action: renew, ${proof}`)}]`, {}, failed('LEASE_REJECTED', 'StaleHolder')],
    ['are given up by a run that fails', afterChild, { ...holder, mocks: { boom: { error: 'no' } } }, { elapsedMs: 0 }],
    ['are kept by a run that completes', afterChild, { ...holder, mocks: { boom: {} } }, failed('LEASE_REJECTED', 'LeaseBusy')],
  ]);
});
