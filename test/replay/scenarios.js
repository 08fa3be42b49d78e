// Runs whose histories are recorded for replay, and runs left waiting in a data folder.
const post = (id, path, more = '') =>
  `{id: ${id}, type: http_post, parameters: {connector: api, path: ${path}}, ${more}}`;
const workflow = (name, ...steps) => `{name: ${name}, steps: [${steps}]}`;

export const SCENARIOS = {
  saga: [
    workflow(
      'saga',
      post('pay', '/pay', 'compensation: undo'),
      '{id: boss, type: human_approval}',
      post('mail', '/fail', 'retry: {max_attempts: 2, delay_ms: 10}'),
      post('undo', '/undo'),
    ),
  ],
  'fan-out': [
    workflow(
      'fan-out',
      `{id: each, type: foreach, input: [a, b, c], children: [${post('send', '/send')}, {id: rest, type: delay, parameters: {duration_ms: 10}}]}`,
      '{id: read, type: http_get, parameters: {connector: api, path: /read}}',
    ),
  ],
  child: [
    workflow('child', '{id: call, type: workflow_call, parameters: {workflow: inner}}'),
    workflow('inner', '{id: shout, type: transform, parameters: {op: uppercase}}'),
  ],
  lease: [
    workflow(
      'lease',
      '{id: lock, type: lease, parameters: {key: books}}',
      `{id: unlock, type: lease, parameters: {action: release, key: books, holder_token: '\${lock}', generation: 1}}`,
    ),
  ],
  timeout: [workflow('timeout', post('slow', '/hang', 'timeout_ms: 200'))],
  continued: [
    workflow(
      'continued',
      `{id: loop, type: while, parameters: {max_iterations: 14}, children: [${post('send', '/send')}]}`,
    ),
  ],
};

/** A parent whose child waits, to be ended from outside. */
export const INTERRUPTED = [
  workflow('outer', '{id: call, type: workflow_call, parameters: {workflow: idle}}'),
  workflow('idle', '{id: go, type: wait_signal}'),
];

/** Long enough to be kept in blobs. */
export const LONG_INPUT = 'line\n'.repeat(5000);

/** Workflows that wait with something to lose: a ledger, a child with a large value, and a secret. */
export const WAITING = [
  workflow(
    'refund',
    post('pay', '/pay', 'compensation: undo'),
    '{id: go, type: wait_signal}',
    post('mail', '/fail'),
    post('undo', '/undo'),
  ),
  workflow('kid', '{id: go, type: wait_signal}', '{id: shout, type: transform, parameters: {op: uppercase}}'),
  workflow('parent', '{id: call, type: workflow_call, parameters: {workflow: kid}}'),
  workflow(
    'login',
    '{id: pin, type: secure_input, parameters: {variable: pin}}',
    '{id: go, type: wait_signal}',
    `{id: use, type: secure_connector_call, parameters: {connector: api, path: /login, stdin_template: '[[secure:pin]]'}}`,
  ),
];
