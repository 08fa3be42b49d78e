import { expect, test } from '@jest/globals';
import { loadWorkflow } from '../../language/document/load.js';

const closed = (properties, required = []) => ({ type: 'object', properties, required, additionalProperties: false });
const TOOLS = {
  add: {
    inputSchema: closed({ n: { type: 'integer' } }, ['n']),
    outputSchema: { type: 'number' },
    pure: true,
    version: '1',
  },
  bins: {
    inputSchema: { type: 'object', properties: { site: { type: 'string' } } },
    outputSchema: closed({
      bins: { type: 'array', items: closed({ sku: { type: 'string' }, qty: { type: 'integer' } }) },
    }),
  },
  vague: { inputSchema: { type: 'object' }, pure: true },
};
const child = loadWorkflow(`
name: child
input_schema: {type: object, properties: {n: {type: number}}, required: [n]}
output_schema: {type: string}
steps: [{id: say, type: llm, prompt: Say it., context: {ref: input}}]`).plan;

function issuesOf(steps: string, root = '', strictSchema = false) {
  const tools = new Map([
    ...Object.entries(TOOLS).map(([name, tool]) => [name, { tool: { name, ...tool } }]),
    ['nope', { missing: "No tool is named 'nope'" }],
    ['down', { unavailable: 'Its server does not answer' }],
  ]);
  const findWorkflow = (_from, name) => (name === 'child' ? child : undefined);
  const surroundings = { tools, findWorkflow, strictSchema };
  const { issues } = loadWorkflow(`name: w\n${root}\nsteps: [${steps}]`, { surroundings });
  return issues.map(({ severity, code, step_id, field }) =>
    [severity[0], code, step_id, field].filter(Boolean).join(' '),
  );
}

const one = '{ref: literal, value: 1}';
const add = (n: string, id = 'a') => `{id: ${id}, type: tool, tool: add, args: {n: ${n}}}`;
const bins = '{id: b, type: tool, tool: bins}';
const vague = '{id: v, type: tool, tool: vague}';
const op = (written: string) => `{id: t, type: transform, op: ${written}}`;
const pluck = (key: string) => op(`{op: pluck, from: {ref: prev, path: [bins]}, path: [${key}]}`);
const call = (input: string, name = 'child') => `{id: c, type: workflow, name: ${name}, input: ${input}}`;
const INPUT = 'input_schema: {type: object, properties: {n: {type: number}, m: {}}, required: [n]}';

test.each([
  ['a repeated id', `${vague}, ${vague}`, '', ['e duplicate_step_id v id']],
  ['a ref to no step', op('{op: merge, items: [{ref: step, id: x}]}'), '', ['e unknown_step_ref t op.items.0']],
  ['a ref to itself', op('{op: get, from: {ref: step, id: t}, path: [a]}'), '', ['e forward_step_ref t op.from']],
  ['a ref to a later step', `${call('{ref: step, id: v}')}, ${vague}`, '', ['e forward_step_ref c input']],
  ['prev in the first step', call('{ref: prev}'), '', ['e prev_unavailable c input']],
  ['an unknown scenario', '{id: l, type: llm, prompt: Hi, scenario: sumary}', '', ['e invalid_scenario l scenario']],
  ['an unknown tool', '{id: a, type: tool, tool: nope}', '', ['e unknown_tool a tool']],
  ['a tool whose server is down', '{id: a, type: tool, tool: down}', '', ['w tool_unavailable a tool']],
  ['an unknown child', call(one, 'orphan'), '', ['e unknown_child_workflow c name']],
  ['a call to itself', call(one, 'w'), '', ['e workflow_cycle c name']],
  [
    'an undeclared input',
    `${call('{ref: input}')}, ${call('{ref: input, path: [x]}').replace('id: c', 'id: d')}`,
    INPUT,
    ['e input_path_missing d input'],
  ],
  ['an unread input', add('{ref: input, path: [n]}'), INPUT, ['w unused_input input_schema.properties.m']],
  [
    'an unread required input',
    call('{ref: input, path: [m]}'),
    INPUT,
    ['w unused_input input_schema.properties.n', 'w required_input_uncovered input_schema.required'],
  ],
  ['a missing argument', '{id: a, type: tool, tool: add}', '', ['e missing_required_arg a args.n']],
  [
    'an argument that an open schema lacks',
    `{id: b, type: tool, tool: bins, args: {x: ${one}}}`,
    '',
    ['w unknown_arg b args.x'],
  ],
  ['an argument that a closed schema lacks', add(`${one}, x: ${one}`), '', ['e unknown_arg a args.x']],
  ['a literal of the wrong type', add('{ref: literal, value: "1"}'), '', ['e arg_type_mismatch a args.n']],
  [
    "a child's output of the wrong type",
    `${call('{ref: input}')}, ${add('{ref: prev}')}`,
    '',
    ['e arg_type_mismatch a args.n'],
  ],
  [
    'a plucked item of the wrong type',
    `${bins}, ${pluck('sku')}, ${add('{ref: prev, path: [0]}')}`,
    '',
    ['e arg_type_mismatch a args.n'],
  ],
  ['a plucked item of the right type', `${bins}, ${pluck('qty')}, ${add('{ref: prev, path: [0]}')}`, '', []],
  ['a number for an integer', `${add(one, 'z')}, ${add('{ref: step, id: z}')}`, '', []],
  ['an untyped step', `${vague}, ${add('{ref: step, id: v}')}`, '', ['w schema_unknown a args.n']],
  ['an untyped prev', `${vague}, ${add('{ref: prev}')}`, '', ['w schema_unknown a args.n']],
  ['an untyped input', add('{ref: input, path: [n]}'), '', ['w schema_unknown a args.n']],
  ['a child input of the wrong type', call(one), '', ['e child_input_mismatch c input']],
  ['a child input that lacks a key', call('{ref: object, fields: {}}'), '', ['e child_input_mismatch c input']],
  ['a model called pure', '{id: l, type: llm, prompt: Hi, pure: true}', '', ['e impure_step l pure']],
  ['a tool with no version called pure', '{id: v, type: tool, tool: vague, pure: true}', '', ['e impure_step v pure']],
  ['an impure workflow called pure', bins, 'pure: true', ['e impure_step pure']],
  ['a pure workflow called pure', add(one), 'pure: true', []],
  ['a bare value for a ref', add('5'), '', ['e invalid_value a args.n']],
  ['an unknown kind of ref', add('{ref: steps}'), '', ['e invalid_value a args.n.ref']],
  ['a literal with no value', add('{ref: literal}'), '', ['e missing_key a args.n.value']],
  ['a path into a last run', add('{ref: last_run, path: [total]}'), '', ['e invalid_value a args.n.path']],
  [
    'an op with parameters',
    '{id: t, type: transform, op: {op: template_object, fields: {}}, parameters: {}}',
    '',
    ['e unknown_key t parameters'],
  ],
  [
    'an op with a misspelt key',
    op('{op: pick, from: {ref: input}, key: [a]}'),
    '',
    ['e missing_key t op.keys', 'e unknown_key t op.key'],
  ],
  ['an empty path', op('{op: get, from: {ref: input}, path: []}'), '', ['e invalid_value t op.path']],
  ['eleven attempts', '{id: v, type: tool, tool: vague, retry: {max: 11}}', '', ['e invalid_value v retry.max']],
  ['an empty prompt', '{id: l, type: llm, prompt: ""}', '', ['e missing_key l prompt']],
])('the checks judge %s', (_title, steps, root, expected) => {
  expect(issuesOf(steps, root)).toEqual(expected);
});

test('strict_schema refuses an argument whose type is unknown', () => {
  expect(issuesOf(`${vague}, ${add('{ref: prev}')}`, '', true)).toEqual(['e schema_unknown a args.n']);
});

test('an issue points at its place in the file and suggests the fix', () => {
  const { issues } = loadWorkflow(`name: w
steps:
  - {id: stock, type: tool, tool: bins}
  - id: note
    type: llm
    prompt: Write.
    context: {ref: step, id: stok}`);
  expect(issues).toMatchObject([{ line: 7, column: 14, hint: expect.stringContaining("'stock'") }]);
});
