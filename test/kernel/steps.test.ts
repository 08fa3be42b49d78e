import { describe, expect } from '@jest/globals';
import { failed, holds, replies, say, WRITE } from './table.js';

const one = (type: string, parameters: string) => `[{ id: a, type: ${type}, parameters: { ${parameters} } }]`;
const then = (type: string, parameters: string, value: string) =>
  `[{ id: a, type: ${type}, parameters: { ${parameters} } }, { id: b, ${say(value)} }]`;
const fenced = (yaml: string) => `Here:\n\`\`\`yaml\n${yaml}\n\`\`\``;

describe('data and control steps', () => {
  const cached = (between: string) => `
    - { id: a, type: cache, parameters: { cache_key: k, ttl_seconds: 60 } }
    - { id: wait, type: delay, duration_ms: ${between} }
    - { id: b, type: cache, parameters: { cache_key: k } }`;
  const released = (after: string) => `
    - { id: keep, type: assign, parameters: { target: raw, value: secret } }
    - { id: drop, ${say('small')}, value_lifecycle: { release_variables_after_success: [raw] } }
    - { id: use, ${say(after)}, on_error: { strategy: skip } }`;
  // prettier-ignore
  holds([
    ['assign stores its value', then('assign', 'target: v, value: $input', '${v}${v}'), { input: 'x' }, { output: 'xx' }],
    ['assign keeps an interpolated value that starts with $', one('assign', "value: '${price}'"), { input: 'x', variables: { price: '$9.50' } }, { output: '$9.50' }],
    ['JSON outputs can be read at any depth', then('assign', 'value: $input', '${steps.a.json.o.list.1}'), { input: { o: { list: [1, 'two'] } } }, { output: 'two' }],
    ['a padded JSON key is read by its trimmed name', then('assign', 'value: $input', '${steps.a.json.total}'), { input: { ' total ': 3 } }, { output: '3' }],
    ['a map as input is valid JSON whatever it holds', `[{ id: a, type: checkpoint, input: { n: 1, text: '\${input}' } }]`, { input: 'a "b"\n' }, { output: '{"n":1,"text":"a \\"b\\"\\n"}' }],
    ['json_extract names a path that is missing', one('transform', 'op: json_extract, path: b'), { input: { a: 1 } }, failed('TRANSFORM_FAILED', "json_extract path 'b' was not found.")],
    ['a guard names the check that failed', one('guard', 'check: max_length, max: 2'), { input: 'abc' }, failed('GUARD_FAILED', "guard check 'max_length' failed: length 3 exceeds max 2")],
    ['a guard can be skipped', then('guard', 'check: regex, pattern: ^a, on_fail: skip', '${input} ${steps.a.annotations.guard.skipped}'), { input: 'b' }, { output: 'b true' }],
    ['retrieve_facts ranks by words, ties in order', one('retrieve_facts', 'query: red fox, top_k: 3'), { input: 'owl\nred hen\nRed fox\nbat' }, { output: 'Red fox\nred hen\nowl' }],
    ['a delay may last a year', one('delay', 'duration_ms: 31536000000'), { input: 'x' }, { output: 'x', elapsedMs: 31_536_000_000 }],
    ['emit passes its input on', then('emit', 'event_type: seen', '${steps.a.annotations.emit.event_type} ${input}'), { input: 'x' }, { output: 'seen x' }],
    ['cache steps share their entries', cached('59000'), { mocks: { a: replies('one') } }, { output: 'one' }],
    ['a cache entry expires', cached('61000'), { mocks: { a: replies('one'), b: replies('two') } }, { output: 'two' }],
    ['a released value cannot be read under any name', released('${steps.keep.output}'), {}, failed('released_value_accessed')],
    ['other values outlast a release', released('${drop}'), {}, { output: 'small' }],
    ['an output past the limit fails its step', one('llm_call', ''), { limits: { max_value_bytes: 5 }, mocks: { a: replies('ééé') } }, failed('LIMIT_EXCEEDED', 'max_value_bytes')],
    ['a large transform gives what a small one would', one('transform', 'op: count'), { input: 'line\n'.repeat(200_000) }, { output: '200000' }],
    ["the run's output is checked", `\noutput_schema: { type: object }\nsteps: ${one('checkpoint', '')}`, { input: '[]' }, failed('INVALID_OUTPUT')],
    ['dynamic_workflow never returns', then('dynamic_workflow', 'original_input: hi', 'old'), { input: fenced('name: new\nsteps: [{ id: up, type: transform, op: uppercase }]') }, { output: 'HI', steps: ['a', 'up'] }],
    ['a draft that is not YAML says so', one('workflow_yaml_validate', ''), { input: fenced('a: [') }, failed('INVALID_WORKFLOW_YAML', 'Invalid workflow YAML: YAML parse failed: ')],
    ['workflow_yaml_validate refuses a broken draft', one('workflow_yaml_validate', ''), { input: fenced('name: x') }, { status: 'failed', error: { message: expect.stringMatching(/^Invalid workflow YAML: /) } }],
  ]);
});

describe('models and tools', () => {
  const judged = `[{ id: a, type: evaluate, parameters: { on_below: poor }, branches: { poor: c } }, { id: b, ${say('${input} ${steps.a.annotations.evaluate.score}')}, next: '' }, { id: c, ${say('poor')} }]`;
  const agent = (more = '') => `
    roles: [{ id: r, allowed_tools: [look], max_tool_rounds: 2 }]
    steps: [{ id: a, role: r${more} }]`;
  const look = (more = {}) => ({ tool_calls: [{ name: 'look', output: 'seen', ...more }] });
  const structured = one('llm_call', 'output_schema: { type: object, required: [n] }');
  // prettier-ignore
  holds([
    ['a prefix goes before the input', one('llm_call', "prompt_prefix: 'Sum up: '"), { input: 'x', mocks: { a: replies('y') } }, { sent: ['Sum up:\n\nx'], output: 'y' }],
    ['evaluate reads a score and passes its input on', judged, { input: 'x', mocks: { a: replies('Rating: 4/5') } }, { output: 'x 4.0' }],
    ['evaluate scores an unreadable reply 0', judged, { mocks: { a: replies('fine') } }, { output: 'poor' }],
    ['reflect rewrites until a reply starts with PASS', one('reflect', ''), { input: 'v1', mocks: { a: replies('does not pass', 'v2', 'PASS') } }, { output: 'v2' }],
    ['reflect keeps the draft of its last round', one('reflect', 'max_rounds: 1'), { input: 'v1', mocks: { a: replies('bad') } }, { output: 'v1' }],
    ['a faulty structured answer is asked for again', structured, { mocks: { a: replies('{}', 'Sure: {"n":1}') } }, { output: '{"n":1}' }],
    ['but only once', structured, { mocks: { a: { output: '{}' } } }, { ...failed('OUTPUT_SCHEMA_MISMATCH'), called: ['a', 'a'] }],
    ['a model is told what its tool gave', agent(), { input: 'q', mocks: { a: [look(), { output: 'done' }] } }, { sent: ['q', 'seen'], output: 'done' }],
    ['a tool outside the scope is not run', agent(), { mocks: { a: [look({ name: 'erase' }), {}] } }, { sent: ['', expect.stringContaining('not available')] }],
    ['tool rounds are bounded', agent(), { mocks: { a: look() } }, failed('TOOL_ROUNDS_EXCEEDED')],
    ['a retry goes on from the failed turn', agent(', retry: { delay_ms: 0 }'), { input: 'q', mocks: { a: [look(), { error: 'down' }, {}] } }, { sent: ['q', 'seen', 'seen'] }],
    ['a mocked model times out in the words of a real one', one('llm_call', 'llm_timeout_ms: 500'), { mocks: { a: { timeout: true } } }, failed('TIMEOUT', 'LLM call timed out after 500ms')],
    ['so does a mocked connector', one('http_get', 'connector: api, timeout_ms: 500'), { mocks: { a: { timeout: true } } }, failed('TIMEOUT', 'connector call timed out after 500ms')],
    ['a tool call with no arguments sends the input', one('tool_call', 'tool: t'), { input: ' {"a":1} ', mocks: { a: {} } }, { sent: ['{"a":1}'] }],
    ['a tool failure names the tool and the code', one('tool_call', 'tool: t'), { mocks: { a: { error: 'no', code: 'E1' } } }, failed('E1', "tool 't' execution failed: E1: no")],
  ]);
});

describe('connector steps', () => {
  const call = (parameters: string) => one('connector_call', `connector: api, ${parameters}`);
  // prettier-ignore
  holds([
    ['retry at once, under one key', call('retry: 1'), { mocks: { a: [{ error: 'x' }, {}] } }, { keys: ['test-run:a', 'test-run:a'], elapsedMs: 0 }],
    ['can go on with their input after an error', call('on_error: continue'), { input: 'x', mocks: { a: { error: 'no' } } }, { output: 'x' }],
    ['can skip a missing connector', call('optional: true'), { input: 'x', mocks: { a: { error: 'no', code: 'CONNECTOR_NOT_FOUND' } } }, { output: 'x' }],
    ['assert a path of the reply', call('assert_response_path: ok.0'), { mocks: { a: { output: { ok: [0] } } } }, failed('ASSERTION_FAILED')],
    ["obey their role's list", `\nroles: [{ id: r, connectors: [other] }]\nsteps: [{ id: a, role: r, ${WRITE} }]`, {}, failed('CONNECTOR_NOT_ALLOWED')],
  ]);
});
