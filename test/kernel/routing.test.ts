import { describe } from '@jest/globals';
import { failed, holds, READ, replies, say, WRITE } from './table.js';

const busy = { error: 'busy' };

describe('after a success', () => {
  const conditional = (condition: string) => `
    - { id: if, type: conditional, parameters: { condition: '${condition}' }, branches: { true: yes, false: no } }
    - { id: yes, ${say('Y')}, next: '' }
    - { id: no, ${say('N')} }`;
  const choice = `
    - { id: pick, type: switch, branches: { '4': four, '14': fourteen, Red: red, _default: other } }
    - { id: four, ${say('four')}, next: '' }
    - { id: fourteen, ${say('fourteen')}, next: '' }
    - { id: red, ${say('red')}, next: '' }
    - { id: other, ${say('other')} }`;
  // prettier-ignore
  holds([
    ['steps run in order, each on the last output', `[{ id: a, ${say('${input}a')} }, { id: b, ${say('${input}b')} }]`, { input: '>' }, { output: '>ab' }],
    ['next jumps, and an empty next ends the run', `[{ id: a, ${say('a')}, next: c }, { id: b, ${say('b')} }, { id: c, ${say('c')}, next: '' }, { id: d, ${say('d')} }]`, {}, { steps: ['a', 'c'] }],
    ['a condition of 1 decides', conditional('1'), {}, { output: 'Y' }],
    ['a condition of FALSE decides, whatever the input', conditional('FALSE'), { input: 'false' }, { output: 'N' }],
    ['any other condition is looked for in the input', conditional('urgent'), { input: 'URGENT!' }, { output: 'Y' }],
    ['an expression error takes neither branch', conditional('${gt(input, 3)}'), { input: 'many' }, failed('EXPRESSION_ERROR')],
    ['a switch prefers an equal key', choice, { input: ' 14 ' }, { output: 'fourteen' }],
    ['a switch then takes a key that the subject contains', choice, { input: '"dark red"' }, { output: 'red' }],
    ['a switch falls back on _default', choice, { input: 'blue' }, { output: 'other' }],
    ['a missing branch falls through', `[{ id: if, type: conditional, parameters: { condition: 'false' }, branches: { true: c } }, { id: b, ${say('b')}, next: '' }, { id: c, ${say('c')} }]`, {}, { output: 'b' }],
    ["a guard's jump comes before next", `[{ id: g, type: guard, parameters: { on_fail: branch, branch_target: c }, next: b }, { id: b, ${say('b')} }, { id: c, ${say('${steps.g.annotations.guard.reason}')} }]`, {}, { steps: ['g', 'c'], output: 'input is empty' }],
    ['a cycle ends at the limit on steps, whatever on_error says', `[{ id: a, ${say('a')}, next: a, on_error: { strategy: skip } }]`, { limits: { max_steps: 50 } }, failed('LIMIT_EXCEEDED', 'max_steps')],
  ]);
});

describe('after a failure', () => {
  const retried = (retry: string, rest = WRITE) => `[{ id: a, ${rest}, retry: { ${retry} } }]`;
  const handled = (policy: string, rest = WRITE) => `
    - { id: a, ${rest}, on_error: { ${policy} } }
    - { id: b, ${say('b:${input}')}, next: '' }
    - { id: c, ${say('c:${input}')} }`;
  // prettier-ignore
  holds([
    ['retry makes three attempts a second apart, under one key', retried('backoff: fixed'), { mocks: { a: busy } }, { ...failed('MOCK_ERROR'), elapsedMs: 2000, keys: Array(3).fill('test-run:a') }],
    ['exponential back-off doubles, up to a minute', retried('max_attempts: 4, backoff: exponential, delay_ms: 20000'), { mocks: { a: busy } }, { status: 'failed', elapsedMs: 120_000 }],
    ['a retry has the same input, and a written key is made afresh', retried('delay_ms: 0', `${WRITE}, idempotency_key: '\${step_id}-\${attempt}'`), { input: 'x', mocks: { a: [busy, { output: 'ok' }] } }, { sent: ['x', 'x'], keys: ['a-1', 'a-2'], output: 'ok' }],
    ['a second visit has its own key and count', `[{ id: a, ${WRITE}, retry: { max_attempts: 2 } }, { id: b, type: switch, branches: { again: a, _default: c } }, { id: c, type: checkpoint }]`, { mocks: { a: [busy, { output: 'again' }, busy, { output: 'end' }] } }, { keys: ['test-run:a', 'test-run:a', 'test-run:a#2', 'test-run:a#2'] }],
    ['an error is not judged by its text', retried('delay_ms: 0'), { mocks: { a: [{ error: 'TIMEOUT: timed out after 5 s' }, ...replies('ok')] } }, { output: 'ok' }],
    ['an uncertain failure skips retry and on_error', retried('max_attempts: 3', `${WRITE}, on_error: { strategy: skip }`), { mocks: { a: { ...busy, uncertain: true } } }, { status: 'failed', called: ['a'] }],
    ['a busy provider is called five times without any retry', '[{ id: a }]', { mocks: { a: { ...busy, transient: true } } }, { status: 'failed', called: Array(5).fill('a') }],
    ['skip goes on with default_output', handled('strategy: skip, default_output: none'), { mocks: { a: busy } }, { output: 'b:none' }],
    ['skip otherwise goes on with the failed output', handled('strategy: skip'), { mocks: { a: { ...busy, output: 'half' } } }, { output: 'b:half' }],
    ['fallback hands on the error if there is no output', handled('strategy: fallback, fallback_step: c'), { mocks: { a: busy } }, { output: 'c:busy' }],
    ['a failed step leaves its own variables', `[{ id: a, ${WRITE}, on_error: { strategy: skip, default_output: d } }, { id: b, ${say('${steps.a.success}|${steps.a.error}|${a}')} }]`, { mocks: { a: busy } }, { output: 'false|busy|' }],
    ['a write that times out is uncertain', handled('strategy: skip', `${WRITE}, timeout_ms: 500`), { mocks: { a: { timeout: true } } }, { ...failed('TIMEOUT', '500ms'), elapsedMs: 500 }],
    ['a read that times out is an ordinary failure', handled('strategy: skip', `${READ}, timeout_ms: 500`), { mocks: { a: { timeout: true } } }, { output: 'b:' }],
    ["so is a read that outlasts the connector's own time", handled('strategy: skip', READ), { mocks: { a: { timeout: true } } }, { output: 'b:' }],
    ['each attempt at a model has the whole timeout', retried('delay_ms: 0', 'timeout_ms: 1000'), { mocks: { a: [{ output: 'late', after_ms: 1500 }, { output: 'ok', after_ms: 900 }] } }, { output: 'ok', elapsedMs: 1900 }],
    ['a tool that times out may have acted', retried('delay_ms: 0', 'type: tool_call, parameters: { tool: pay }, timeout_ms: 200'), { mocks: { a: { timeout: true } } }, { ...failed('tool_outcome_unknown'), called: ['a'] }],
    ['a timeout cuts a delay short', `[{ id: a, type: delay, duration_ms: 9000, timeout_ms: 300 }]`, {}, { ...failed('TIMEOUT', 'TIMEOUT after 300ms'), elapsedMs: 300 }],
    ['a stop ends a back-off at once', retried('delay_ms: 60000'), { mocks: { a: busy }, stop: { afterMs: 10 } }, { status: 'stopped', called: ['a'], elapsedMs: 10 }],
  ]);
});

describe('a budget', () => {
  const capped = (more: string) => `
    budget: { max_tokens: 100${more} }
    steps: [{ id: a }, { id: b, on_error: { strategy: skip }, next: '' }, { id: c, ${say('cheap')} }]`;
  const mocks = { a: { tokens: 100 } };
  // prettier-ignore
  holds([
    ['admits no model call once it is spent', capped(''), { mocks }, { ...failed('BUDGET_EXCEEDED'), called: ['a'] }],
    ['sends the run to on_exceeded', capped(', on_exceeded: c'), { mocks }, { output: 'cheap' }],
  ]);
});
