import { describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { BUILTIN_WORKFLOWS } from '../../language/builtins.js';
import { calledWorkflows } from '../../language/document/calls.js';
import { loadWorkflow } from '../../language/document/load.js';
import { documentSchema } from '../../schemas/document.js';

function planOf(steps, root = '') {
  const { plan, issues } = loadWorkflow(`name: w\n${root}\nsteps: [${steps}]`, { extraStepTypes: ['slugify'] });
  expect(issues.filter(({ severity }) => severity === 'error')).toEqual([]);
  return plan;
}

describe('a step', () => {
  test.each([
    ['is an llm_call by default', '', { type: 'llm_call', parameters: {} }],
    ['has its alias resolved', 'type: " HTTP_Get"', { type: 'connector_call', parameters: { method: 'GET' } }],
    [
      'keeps a parameter that its alias would imply',
      'type: foreach_llm, parameters: {step: judge}',
      { type: 'foreach', parameters: { step: 'evaluate' } },
    ],
    [
      'takes the tool of an mcp_call as its operation',
      'type: mcp_call, parameters: {tool: find}',
      { type: 'connector_call', parameters: { tool: 'find', operation: 'find' } },
    ],
    [
      'resolves the types of sub-steps at every depth',
      'type: for_each, sub_step_type: fan_out, parameters: {sub_param_sub_step_type: http_put}',
      {
        type: 'foreach',
        parameters: {
          sub_step_type: 'parallel',
          sub_param_sub_step_type: 'connector_call',
          sub_param_sub_param_method: 'PUT',
        },
      },
    ],
    [
      'resolves a transform operation',
      'type: transform, parameters: {operation: Group-By}',
      { type: 'transform', parameters: { operation: 'Group-By', op: 'group_by' } },
    ],
    [
      'prefers a parameter to a lifted key',
      'type: transform, op: trim, count: 2, parameters: {op: take}',
      { type: 'transform', parameters: { op: 'take', count: '2' } },
    ],
    [
      'lifts the rule of a parallel for its vote',
      'type: parallel, vote_step_type: vote_consensus, rule_mode: all',
      { type: 'parallel', parameters: { vote_step_type: 'vote', vote_param_rule_mode: 'all' } },
    ],
    [
      'keeps scalars as they were written',
      'type: slugify, parameters: {a: 007, b: 1.50, c: on, d: ~, e: NULL, f: "null", 010: x}',
      { type: 'slugify', parameters: { a: '007', b: '1.50', c: 'on', d: '', e: 'NULL', f: 'null', '010': 'x' } },
    ],
    [
      'writes a map as typed JSON in its own order',
      'input: {2: 1.50, 1: [true, ~, "4", 0x1F, 007, .inf], é: 12345678901234567890}',
      {
        type: 'llm_call',
        parameters: {},
        input: { json: '{"2":1.50,"1":[true,null,"4",31,7,".inf"],"é":12345678901234567890}' },
      },
    ],
    [
      'lifts its presentation',
      'type: notify, presentation: {delivery_target_id: ops, interaction_spec: {title: Hi}}',
      { type: 'notify', parameters: { delivery_target_id: 'ops', interaction_spec: { json: '{"title":"Hi"}' } } },
    ],
    [
      'prefers its own tools to those among its parameters',
      'allowed_tools: [], parameters: {allowed_tools: x, tool_sets: "a, b"}',
      { type: 'llm_call', parameters: {}, allowedTools: [], toolSets: ['a', 'b'] },
    ],
    [
      'may wait for longer than a day',
      'type: wait, timeout_ms: 172800000',
      { type: 'wait_signal', parameters: { timeout_ms: '172800000' }, timeoutMs: 172_800_000 },
    ],
    [
      'has its policies completed',
      'retry: {max_attempts: 99, backoff: Exponential}, on_error: {strategy: SKIP, default_output: ""}',
      {
        type: 'llm_call',
        parameters: {},
        retry: { maxAttempts: 10, backoff: 'exponential', delayMs: 1000 },
        onError: { strategy: 'skip', defaultOutput: '' },
      },
    ],
    [
      'drops children that it does not run',
      'type: assign, next: c, children: [{id: c}], parameters: {value: " $input "}',
      { type: 'assign', next: '', parameters: { value: '$input' } },
    ],
  ])('%s', (_, keys, expected) => {
    expect(planOf(`{id: a, ${keys}}`).steps).toStrictEqual([{ id: 'a', ...expected }]);
  });

  test.each([
    '{10: a, 2: {TO: b}, _default: b}',
    '[{when: 10, next: b}, {Case: 2, step: b}, {if: _default, target: b}, {label: 10, to: a}]',
  ])('keeps the order of the branches %s', (branches) => {
    expect(planOf(`{id: a, type: switch, branches: ${branches}}, {id: b}`).steps[0].branches).toEqual([
      { key: '10', target: 'a' },
      { key: '2', target: 'b' },
      { key: '_default', target: 'b' },
    ]);
  });

  test('may have a parameter called __proto__', () => {
    const [{ parameters }] = planOf('{id: constructor, type: slugify, parameters: {__proto__: x}}').steps;
    expect(JSON.stringify(parameters)).toBe('{"__proto__":"x"}');
  });
});

describe('a plan', () => {
  test('holds roles in one form, however they were written', () => {
    const roles = `roles:
      - name: r
        temperature: "0.5"
        connectors: []
        allowed_tools: '["a", "b"]'
        event_modules: m
        event_routes: |
          - when: event.type == "Chat"
            to: m
        extensions: {event_modules: other}
      - {id: s, extensions: {event_routes: "event.step_type == llm_call -> m"}}`;
    expect(planOf('{id: a}', roles).roles).toStrictEqual([
      {
        id: 'r',
        name: 'r',
        temperature: 0.5,
        allowedTools: ['a', 'b'],
        eventModules: ['m'],
        eventRoutes: [{ field: 'type', equals: 'Chat', module: 'm' }],
      },
      { id: 's', name: 's', eventRoutes: [{ field: 'step_type', equals: 'llm_call', module: 'm' }] },
    ]);
  });

  test('holds the budget, the failure policy and typed schemas', () => {
    const root = `budget: {max_cost_usd: 0.5, on_exceeded: a}
on_failure: {action: Fork_From_Failed_Step, max_attempts: 2, notify: ops}
input_schema: {type: array, minItems: 1}`;
    expect(planOf('{id: a}', root)).toMatchObject({
      budget: { maxCostUsd: 0.5, onExceeded: 'a' },
      onFailure: { maxForks: 2, notify: 'ops' },
      inputSchema: { type: 'array', minItems: 1 },
    });
  });

  test('lists what expressions read, and marks compensations', () => {
    const plan = planOf(`
      {id: a, type: while, parameters: {condition: "lt(iteration, n)"}, children: [
        {id: b, input: {k: ["\${json(x)}"]}, idempotency_key: "\${run_id}", compensation: undo}]},
      {id: undo, type: transform, op: template, template: "\${raw}"}`);
    expect(plan.reads).toEqual(['iteration', 'n', 'x', 'run_id']);
    expect(plan.steps[1].isCompensation).toBe(true);
  });

  const capture = 'id: c, type: assign, parameters: {value: $input}';
  test.each([
    [`{${capture}, next: t}, {id: t, type: transform, op: template, template: x}`, true],
    [`{${capture}}, {id: t, input: "\${steps.c.json.name}"}`, true],
    [`{${capture}, next: t}, {id: t, type: transform, op: uppercase}`, undefined],
    [`{id: ask}, {${capture}}, {id: t, input: "\${steps.c.json.name}"}`, undefined],
  ])('of %s needs JSON input: %s', (steps, expected) => {
    expect(planOf(steps).needsJsonInput).toBe(expected);
  });

  test('names the workflows that its steps, children and sub-steps call', () => {
    const plan = planOf(`
      {id: a, type: sub_workflow, workflow: one}, {id: b, type: workflow_call, workflow: "\${input}"},
      {id: c, type: parallel, children: [{id: d, type: workflow_call, workflow: two}]},
      {id: e, type: map_reduce, parameters: {reduce_type: sub_workflow, reduce_param_workflow: three}}`);
    expect(calledWorkflows(plan)).toEqual(['one', 'two', 'three']);
  });
});

test.each([...BUILTIN_WORKFLOWS])('the built-in workflow %s loads without a warning', (name, source) => {
  expect(loadWorkflow(source)).toMatchObject({ plan: { name }, issues: [] });
});

test('the example that the planner is shown loads without a warning', () => {
  const { systemPrompt } = loadWorkflow(BUILTIN_WORKFLOWS.get('auto')).plan.roles[1];
  const [, example] = /```yaml\n([^`]*)```/.exec(systemPrompt);
  expect(loadWorkflow(example, { generated: true }).issues).toEqual([]);
});

test('the JSON Schema for editors describes every key', () => {
  const keys = [];
  JSON.stringify(z.toJSONSchema(documentSchema, { io: 'input' }), (name, value) => {
    if (name === 'properties') keys.push(...Object.entries(value));
    return value;
  });
  expect(keys.map(([name]) => name)).toEqual(expect.arrayContaining(['steps', 'children', 'quorum_count']));
  expect(keys.filter(([, schema]) => !schema.description)).toEqual([]);
});
