import { choice, integer, json, list, name, number, text } from './parameter.js';
import { DAY_MS, LONGEST_WAIT_MS, stepSchema } from './step-schema.js';

const modelTimeoutMs = integer(['llm_timeout_ms', 'timeout_ms'], 'Time for one model turn.', [100, DAY_MS], 1_800_000);

export const toolApprovalParameters = {
  approvalTimeoutSeconds: integer(
    'approval_timeout',
    'Seconds to wait for a tool approval.',
    [1, LONGEST_WAIT_MS / 1000],
    604_800,
  ),
  approvers: list('approvers', 'The subjects who may approve a tool call; anyone in the scope by default.'),
  deliveryTarget: name('delivery_target_id', 'Where to announce a tool call that needs approval.'),
};

export const llmCallSchema = stepSchema({
  type: 'llm_call',
  category: 'ai',
  description: 'Asks a role, running the tools it calls until it answers in text.',
  parameters: {
    prefix: text(['prompt_prefix', 'prompt'], 'Text put before the input.'),
    outputSchema: json('output_schema', 'A JSON Schema that the answer must satisfy.'),
    attachFiles: choice('attach_files', "Whether the model is given the step's files.", ['true', 'false']),
    allowedTools: list('allowed_tools', "Narrows the role's tools."),
    toolSets: list('tool_sets', "Narrows the role's tool sets."),
    timeoutMs: modelTimeoutMs,
    ...toolApprovalParameters,
  },
});

export const evaluateSchema = stepSchema({
  type: 'evaluate',
  category: 'ai',
  description: 'Has a role score the input, and passes the input on.',
  aliases: { judge: {} },
  branches: true,
  parameters: {
    criteria: text('criteria', 'What to judge.', 'quality'),
    scale: text('scale', 'The scale to score on.', '1-5'),
    threshold: number('threshold', 'The lowest passing score.', 3),
    onBelow: name('on_below', 'The branch key for a score under the threshold.'),
    timeoutMs: modelTimeoutMs,
  },
});

export const reflectSchema = stepSchema({
  type: 'reflect',
  category: 'ai',
  description: 'Has a role criticise and rewrite the input until it passes.',
  parameters: {
    criteria: text('criteria', 'What the draft must meet.', 'quality and correctness'),
    maxRounds: integer('max_rounds', 'The most critiques to ask for.', [1, 10], 3),
    timeoutMs: modelTimeoutMs,
  },
});

export const toolCallSchema = stepSchema({
  type: 'tool_call',
  category: 'ai',
  description: 'Calls one tool and outputs its result.',
  parameters: {
    tool: name('tool', "The tool's name."),
    arguments: json(['arguments', 'args'], 'A JSON object; the input by default.'),
    timeoutMs: integer(['tool_timeout_ms', 'timeout_ms'], 'Time for the call.', [100, DAY_MS], 360_000),
    ...toolApprovalParameters,
  },
});
