import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { virtual, type VirtualCase } from '../support/virtual.js';
import { say, WRITE } from './table.js';

const CHILD = `name: kid\nsteps: [{ id: k1, ${WRITE} }, { id: k2, type: human_input }]`;
const ITEMS = 'input: [p, q, r]';
const busyOnce = (more = {}) => [{ error: 'busy', after_ms: 3, ...more }, { output: 'again' }];
const call = { output: 'out', after_ms: 7 };
const look = { name: 'look', output: 'seen', after_ms: 2 };

type Part = [steps: string, mocks?: object, answers?: object];

/** Pieces of a workflow, in which @ stands for an id. None has an outcome that depends on how long a call takes. */
// prettier-ignore
const PARTS: Part[] = [
  [`{ id: @, ${say('${input}+')} }`],
  ['{ id: @, type: delay }'],
  ['{ id: @, timeout_ms: 900000 }', { '@': busyOnce({ transient: true }) }],
  ['{ id: @, role: agent }', { '@': [{ tool_calls: [look, { ...look, arguments: '{"n":2}', needs_approval: true }] }, call] }, { '@': [{ approved: true, after_ms: 5 }] }],
  ['{ id: @, role: agent, retry: { delay_ms: 5 } }', { '@': [{ tool_calls: [look] }, ...busyOnce()] }],
  ['{ id: @, output_schema: { type: array } }', { '@': [call, { output: '[]' }] }],
  ['{ id: @, type: reflect }', { '@': [call, call, { output: 'PASS' }] }],
  ['{ id: @, type: tool, tool: t, args: { a: { ref: input } }, retry: { max: 2 } }', { '@': busyOnce() }],
  ['{ id: @, type: llm, prompt: Go, allowed_tools: [look] }', { '@': [{ tool_calls: [look] }, call] }],
  ['{ id: @, type: workflow, name: kid, input: { ref: input } }'],
  ['{ id: @, type: evaluate }', { '@': [{ output: '4' }] }],
  [`{ id: @, ${WRITE}, retry: { delay_ms: 50 }, compensation: @u }, { id: @u, ${WRITE}, retry: { delay_ms: 5 } }`, { '@': busyOnce(), '@u': busyOnce() }],
  ['{ id: @, type: connector_call, parameters: { connector: api, retry: 1 } }', { '@': busyOnce() }],
  [`{ id: @, ${WRITE}, on_error: { strategy: skip, default_output: d } }`, { '@': [{ error: 'no' }] }],
  ['{ id: @, type: tool_call, parameters: { tool: t } }', { '@': [{ ...call, needs_approval: true }] }, { '@': [{ approved: true }] }],
  ['{ id: @, type: human_approval, delivery_target_id: chat, on_reject: skip }', {}, { '@': [{ timeout: true }] }],
  ['{ id: @, type: wait_signal }', {}, { '@': [{ payload: 'go', after_ms: 9 }] }],
  ['{ id: @, type: lease, key: @, ttl_ms: 1000 }, { id: @w, type: lease, key: @, on_conflict: wait }, { id: @x, type: assign }'],
  ['{ id: @, type: workflow_call, workflow: kid }'],
  [`{ id: @, type: while, parameters: { max_iterations: 3 }, children: [{ id: @a, ${WRITE} }, { id: @b, ${say('${input}${iteration}')} }] }`, { '@a': call }],
  [`{ id: @, type: foreach, ${ITEMS}, parameters: { max_concurrent_workers: 2 }, children: [{ id: @a, ${WRITE}, compensation: @u }, { id: @b, type: delay }, { id: @u, ${WRITE} }] }`, { '@a': call, '@u': call }],
  [`{ id: @, type: foreach, ${ITEMS}, parameters: { sub_step_type: workflow_call, sub_param_workflow: kid } }`],
  [`{ id: @, type: foreach, ${ITEMS}, children: [{ id: @a, type: cache, input: same, parameters: { cache_key: @ } }] }`, { '@a': [call] }],
  [`{ id: @, type: map_reduce, ${ITEMS}, parameters: { max_concurrent_workers: 2 } }`, { '@': call }],
  ['{ id: @, type: parallel, workers: [plain, plain], vote_step_type: vote }', { '@': call }],
  [`{ id: @, type: parallel, children: [{ id: @a, type: human_input }, { id: @b, ${WRITE} }] }`, { '@b': [call] }, { '@a': [{ userInput: 'hi', after_ms: 20 }] }],
  ['{ id: @, type: race, parameters: { sub_step_type: wait_signal } }', {}, { '@_race_1': [{ payload: 'won', after_ms: 4 }] }],
];

function assemble(parts: Part[], endsBadly: boolean): [string, VirtualCase] {
  const named = parts.map((part, index) => JSON.parse(JSON.stringify(part).replaceAll('@', `s${index}`)) as Part);
  const steps = [...named.map(([text]) => text), ...(endsBadly ? ['{ id: boom, type: guard, input: " " }'] : [])];
  const merged = (position: 1 | 2, base: object) =>
    Object.assign(base, ...named.map((part) => part[position])) as Record<string, unknown>;
  return [
    `roles: [{ id: plain }, { id: agent, allowed_tools: [look] }]\nsteps: [${steps.join(', ')}]`,
    {
      input: 'in',
      with: [CHILD],
      mocks: merged(1, { k1: call }),
      answers: merged(2, { k2: { userInput: 'kid', after_ms: 6 } }),
    },
  ];
}

/** What must not depend on where a run was given up. Generated ids and the order of concurrent work may. */
function essence({ status, output, error, sagaStatus, steps, calls, events }: Awaited<ReturnType<typeof virtual>>) {
  const general = (text: string) => text.replace(/[0-9a-f]{32}/g, 'ID').replace(/tool_\d+_/, 'tool_');
  // The store drops an event whose key it has seen.
  const stored = events.filter(({ type }) => type !== 'run.started' && type !== 'wait.started');
  return {
    ending: { status, output, error, sagaStatus },
    steps: steps.map(general).sort(),
    calls: calls.map(({ idempotencyKey, sent }) => general(`${idempotencyKey} ${sent}`)).sort(),
    events: stored.map(({ type }) => type).sort(),
  };
}

test('a run that is given up at arbitrary points ends the same, and repeats no call', async () => {
  let reentries = 0;
  const property = fc.asyncProperty(
    fc.array(fc.constantFrom(...PARTS), { minLength: 2, maxLength: 5 }),
    fc.boolean(),
    fc.array(fc.boolean(), { maxLength: 7 }),
    async (parts, endsBadly, rhythm) => {
      const [yaml, given] = assemble(parts, endsBadly);
      const steady = await virtual(yaml, given);
      expect(steady.error?.stepId).toBe(endsBadly ? 'boom' : undefined);
      expect(steady.status).not.toBe('waiting');

      let asked = 0;
      const givesUp = () => rhythm[asked++ % (rhythm.length + 1)] ?? true;
      const shaken = await virtual(yaml, { ...given, givesUp });
      expect(essence(shaken)).toEqual(essence(steady));
      const entries = ({ events }: typeof steady) => events.filter(({ type }) => type === 'run.started').length;
      reentries += entries(shaken) - entries(steady);
    },
  );
  await fc.assert(property, { seed: 8, numRuns: 60 });
  expect(reentries).toBeGreaterThan(300);
});
