import { describe } from '@jest/globals';
import { failed, holds, replies, say, SEP, WRITE } from './table.js';

const one = (type: string, parameters: string, more = '') => `
  roles: [{ id: r }, { id: s }]
  steps: [{ id: a, type: ${type}, parameters: { ${parameters} }${more} }]`;
const slow = (output: string, after_ms: number) => ({ output, after_ms });
const SKIP = ', on_error: { strategy: skip, default_output: skipped }';

describe('while', () => {
  const counting = "step: assign, sub_param_value: '${add(input, 1)}'";
  // prettier-ignore
  holds([
    ['feeds each pass the last output while its condition holds', one('while', `${counting}, condition: 'lt(output, 3)'`), { input: '0' }, { output: '3', steps: ['a', 'a_iter_0', 'a_iter_1', 'a_iter_2'] }],
    ['runs at least once', one('while', `${counting}, condition: 'false'`), { input: '0' }, { output: '1' }],
    ['succeeds at its cap', one('while', `${counting}, max_iterations: 4`), { input: '0' }, { output: '4' }],
    ["sees the run's variables", one('while', `${counting}, condition: '\${lt(iteration, n)}'`), { input: '0', variables: { n: 2 } }, { output: '2' }],
    ['fails with a failed pass', one('while', 'max_iterations: 5'), { mocks: { a: [{}, { error: 'no' }] } }, failed('MOCK_ERROR', 'no')],
    ['stops a body at DONE', one('while', 'max_iterations: 5', ', children: [{ id: think }]'), { mocks: { think: replies('more', 'all done') } }, { output: 'all done' }],
    ["keeps a body's writes", `[{ id: a, type: while, parameters: { max_iterations: 3 }, children: [{ id: add, type: assign, parameters: { target: s, value: '\${s}x' } }] }, { id: b, ${say('${s}')} }]`, {}, { output: 'xxx' }],
    ['collects the arrays of every pass', one('while', "collect: rows, condition: '${steps.page.json.more}'", `, children: [{ id: page, ${WRITE} }]`), { mocks: { page: [{ output: { rows: [1, 2], more: true } }, { output: { rows: [3], more: false } }] } }, { output: '[1,2,3]' }],
  ]);
});

describe('foreach', () => {
  const each = (parameters = '', more = '') => one('foreach', `sub_step_type: llm_call, ${parameters}`, more);
  const writing = (parameters: string) => one('foreach', parameters, `, children: [{ id: w, ${WRITE} }]${SKIP}`);
  const three = { input: ['x', 'y', 'z'] };
  // prettier-ignore
  holds([
    ['joins in the order of the items', each(), { ...three, mocks: { a: [slow('1', 30), slow('2', 20), slow('3', 10)] } }, { output: ['1', '2', '3'].join(SEP), elapsedMs: 30 }],
    ['keeps to max_concurrent_workers', each('max_concurrent_workers: 2, min_concurrent_workers: 1'), { ...three, mocks: { a: slow('', 10) } }, { elapsedMs: 20 }],
    ['makes nothing of an empty array', each(), { input: [] }, { output: '', called: [] }],
    ['leaves items intact', each(), { input: [[1], '[x]', null], mocks: { a: {} } }, { sent: ['[1]', '[x]'] }],
    ['splits only at a line of three dashes', each(), { input: `|---|${SEP}b`, mocks: { a: {} } }, { sent: ['|---|', 'b'] }],
    ['gives each item a key of its own', each(), { input: ['x', 'x'], mocks: { a: {} } }, { keys: ['test-run:a/item_0', 'test-run:a/item_1'] }],
    ['embeds JSON outputs as JSON', each('output: json'), { input: ['x', 'y'], mocks: { a: replies('{"n":1}', 'text') } }, { output: '[{"n":1},"text"]' }],
    ['stops its queue at the first failure', each('max_concurrent_workers: 1'), { ...three, mocks: { a: [{}, { error: 'no' }] } }, { ...failed('MOCK_ERROR', 'one or more foreach items failed'), sent: ['x', 'y'] }],
    ['fails uncertainly while other items are writing', writing(''), { ...three, mocks: { w: [{ error: 'no', after_ms: 1 }, slow('', 50), slow('', 50)] } }, { status: 'failed', elapsedMs: 1 }],
    ['fails plainly at its last item', writing('max_concurrent_workers: 1'), { ...three, mocks: { w: [{}, {}, { error: 'no' }] } }, { output: 'skipped' }],
    ['can report each item instead', each('on_item_error: continue'), { input: ['x', 'y'], mocks: { a: [{ error: 'no' }, { output: 'fine' }] } }, { output: '[{"ok":false,"error":"no"},{"ok":true,"output":"fine"}]' }],
    ["keeps an item's writes to itself", `[{ id: a, type: foreach, children: [{ id: set, type: assign, parameters: { target: v, value: $input } }, { id: nap, type: delay }, { id: get, ${say('${index}${v}')} }] }, { id: b, ${say('${input}|${v}')} }]`, { input: ['x', 'y'], variables: { v: 'outer' } }, { output: `0x${SEP}1y|outer` }],
    ['refuses too many items before any call', each(), { ...three, limits: { max_items: 2 } }, failed('LIMIT_EXCEEDED', 'max_items')],
    ['makes one call for concurrent misses of a cache', one('foreach', 'sub_step_type: cache'), { input: ['x', 'x'], mocks: { a: [slow('1', 5)] } }, { output: `1${SEP}1` }],
  ]);
});

describe('the other fan-outs', () => {
  // prettier-ignore
  holds([
    ['parallel gives every worker the input', one('parallel', 'workers: [r, s]'), { input: 'x', mocks: { a: [slow('1', 9), slow('2', 1)] } }, { output: `1${SEP}2`, sent: ['x', 'x'] }],
    ['parallel waits for all before it fails', one('parallel', 'workers: [r, s]'), { mocks: { a: [{ error: 'no' }, slow('2', 9)] } }, { ...failed('MOCK_ERROR', 'no'), elapsedMs: 9 }],
    ['parallel children give an object by id', one('parallel', 'output: json', `, children: [{ id: x, ${say('1')} }, { id: y, ${say('b')} }]`), {}, { output: '{"x":1,"y":"b"}' }],
    ['one failed worker fails a vote that agreed', one('parallel', 'workers: [r, s, r], vote_step_type: vote'), { mocks: { a: [{}, {}, { error: 'no' }] } }, { status: 'failed' }],
    ['race takes the first success and cancels the rest', one('race', 'workers: [r, s, r]'), { mocks: { a: [slow('slow', 90), { error: 'no' }, slow('fast', 5)] } }, { output: 'fast', elapsedMs: 5 }],
    ['race fails once all have', one('race', 'workers: [r, s]'), { mocks: { a: { error: 'no' } } }, failed('MOCK_ERROR', 'all race branches failed')],
    ['map_reduce reduces the joined outputs', one('map_reduce', 'reduce_prompt_prefix: Merge'), { input: ['x', 'y'], mocks: { a: replies('1', '2'), a_reduce: replies('3') } }, { output: '3', sent: ['x', 'y', `Merge\n\n1${SEP}2`] }],
    ['map_reduce maps every item, and then does not reduce a failure', one('map_reduce', 'max_concurrent_workers: 1'), { input: ['x', 'y'], mocks: { a: [{ error: 'no' }, {}] } }, { ...failed('MOCK_ERROR', 'one or more map steps failed'), sent: ['x', 'y'] }],
    ['maker_vote picks the most frequent, the earliest on a tie', one('maker_vote', ''), { input: ['c', 'a', 'b', 'b', 'a'].join(SEP) }, { output: 'a' }],
  ]);
});

describe('vote', () => {
  const rules = [
    ['rule_mode: majority', 'yes no yes', 'agreed:yes'],
    ['rule_mode: majority', 'no no yes', 'rejected:'],
    ['rule_mode: majority', 'yes no skip', 'inconclusive:'],
    ['rule_mode: all', 'yes skip', 'rejected:'],
    ['rule_mode: quorum, quorum_ratio: 0.5', 'no no yes', 'rejected:'],
    ['rule_mode: quorum, quorum_count: 1, quorum_ratio: 1', 'no no agree', 'agreed:agree'],
    ['rule_mode: label-count-constraints, max_reject_count: 0', 'yes no', 'rejected:'],
    ["rule_mode: predicate, predicate_id: 'exact_label:abstain'", 'yes skip', 'agreed:skip'],
    ['winner_policy: first', 'no yes yes', 'agreed:no'],
  ] as const;
  holds(
    rules.map(([rule, votes, output]) => [
      `with ${rule}, '${votes}' gives ${output}`,
      `[{ id: a, type: vote, parameters: { label_source: output, ${rule} } }, { id: b, ${say('${steps.a.branch_key}:${input}')} }]`,
      { input: votes.replaceAll(' ', SEP) },
      { output },
    ]),
  );
});

describe('workflow_call', () => {
  const child = (steps: string) => ({ with: [`name: kid\nsteps: ${steps}`] });
  const call = (more = '') => one('workflow_call', 'workflow: kid', more);
  // prettier-ignore
  holds([
    ["gives a child the input and none of the parent's variables", call(), { input: 'x', variables: { v: 1 }, ...child(`[{ id: k, ${say('${input}${v} ${workflow_call.parent_step_id}')} }]`) }, { output: 'x a' }],
    ['takes a failed child as an ordinary failure', call(SKIP), child('[{ id: k, type: guard }]'), { output: 'skipped' }],
    ['bounds recursion', call(), { limits: { max_workflow_depth: 3 }, ...child('[{ id: k, type: workflow_call, workflow: kid }]') }, { ...failed('LIMIT_EXCEEDED', 'max_workflow_depth'), steps: ['a', 'k', 'k', 'k'] }],
    ['stops a child with its parent', call(), { stop: { afterMs: 5 }, ...child('[{ id: k, type: delay }, { id: never }]') }, { status: 'stopped', elapsedMs: 5 }],
    ["lists a child's wait", call(), child('[{ id: k, type: human_input }]'), { status: 'waiting', pending: [{ stepId: 'k' }] }],
  ]);
});
