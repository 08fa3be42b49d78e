import { choice, flag, integer, json, name, text } from './parameter.js';
import { DAY_MS, stepSchema, UNBOUNDED } from './step-schema.js';

const SECRET_MODES = ['secure_variable', 'secure_input', 'secret_input'] as const;

const connectorParameters = (...payloadModes: [string, ...string[]]) => ({
  connector: name(['connector', 'connector_name'], "The connector's name."),
  operation: name(
    ['operation', 'action'],
    "A path, an argument, a tool or a callback's operation, by the connector's type.",
  ),
  tool: name('tool', 'MCP: the tool, when there is no `operation`.'),
  method: name('method', 'HTTP: the method.', 'POST'),
  path: name('path', "HTTP: the path under the connector's base URL."),
  contentType: name('content_type', "HTTP: the body's media type."),
  query: json('query', 'HTTP: a map of query parameters.'),
  headers: json('headers', 'HTTP: a map of headers.'),
  body: json('body', 'HTTP: the body, in place of the payload.'),
  form: json('form', 'HTTP: a map to send as a URL-encoded form.'),
  retries: integer('retry', "Extra attempts, made at once; the connector's own setting by default.", [0, 5]),
  timeoutMs: integer('timeout_ms', "Time for one attempt; the connector's own setting by default.", [100, DAY_MS]),
  onMissing: choice('on_missing', 'What an unknown connector does.', ['fail', 'skip']),
  optional: flag('optional', 'The same as `on_missing: skip`.'),
  onError: choice('on_error', 'With `continue`, a failed call passes the input on.', ['fail', 'continue']),
  payloadMode: choice(['stdin_mode', 'stdin'], 'Where the payload comes from.', [
    ...payloadModes,
    'inherit',
    'none',
    ...SECRET_MODES,
  ]),
  payloadSecret: name(
    ['stdin_secret_variable', 'secret_variable', 'secure_variable', 'variable'],
    'The secret to send as the payload.',
  ),
  payloadTemplate: text(
    ['stdin_template', 'payload_template', 'stdin_value'],
    'The payload, with `[[secure:NAME]]` for secrets.',
  ),
  assertPath: name('assert_response_path', 'A path in the JSON reply that must hold a true value.'),
  passThrough: flag('pass_through_input', 'Outputs the input in place of the reply.'),
  approvalPolicy: name('approval.policy', '`required` is refused: put a `human_approval` step before the call.'),
});

export const connectorCallSchema = stepSchema({
  type: 'connector_call',
  category: 'integration',
  description: 'Calls an HTTP API, a program, an MCP server or a host callback named in the configuration.',
  aliases: {
    bridge_call: {},
    cli_call: {},
    mcp_call: {},
    http_get: { method: 'GET' },
    http_post: { method: 'POST' },
    http_put: { method: 'PUT' },
    http_delete: { method: 'DELETE' },
  },
  prefixes: ['approval.'],
  parameters: connectorParameters('input', 'template', 'secure_template'),
});

export const secureConnectorCallSchema = stepSchema({
  ...connectorCallSchema,
  type: 'secure_connector_call',
  description: 'A `connector_call` whose payload is by default a template that may name secrets.',
  aliases: { secure_connector: {} },
  parameters: connectorParameters('secure_template', 'template', 'input'),
});

export const leaseSchema = stepSchema({
  type: 'lease',
  category: 'integration',
  description: 'Takes, renews or releases a lock shared by the runs of a scope, and outputs its token.',
  aliases: { mutex: {} },
  parameters: {
    action: choice('action', 'What to do.', ['acquire', 'renew', 'release']),
    key: name(['key', 'lease_key'], "The lock's name.", ''),
    ttlMs: integer('ttl_ms', 'How long the lease lasts.', [1000, 3_600_000], 300_000),
    onConflict: choice('on_conflict', 'Whether to queue for a lease that is held.', ['fail', 'wait']),
    waitTimeoutMs: integer('wait_timeout_ms', 'How long to queue.', [1000, 3_600_000], 300_000),
    token: name('holder_token', 'The token from `acquire`, to renew or release.'),
    generation: integer('generation', 'The generation from `acquire`, to renew or release.', [0, UNBOUNDED]),
    tokenVariable: name('holder_token_variable', 'A variable that takes the token.'),
  },
});

export const selfRescheduleSchema = stepSchema({
  type: 'self_reschedule',
  category: 'integration',
  description: 'Creates or updates a schedule, and outputs its id.',
  aliases: { schedule_workflow: {} },
  prefixes: ['header.'],
  parameters: {
    scheduleId: name('schedule_id', "The schedule's id."),
    cron: name(['cron_expression', 'cron'], 'Five cron fields.'),
    scope: name(['scope_id', 'tenant_id'], "The run's own scope."),
    workflow: name(['workflow_name', 'service_id'], 'The workflow to start.'),
    prompt: text('prompt', "The fired runs' input; this step's input by default."),
    timezone: name('timezone', 'An IANA time zone.', 'UTC'),
    enabled: name('enabled', 'Anything but `true` disables the schedule.', 'true'),
    displayName: name('display_name', 'A name to show.'),
    revisionId: name('revision_id', 'Pins a revision of the workflow.'),
  },
});
