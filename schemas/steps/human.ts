import { choice, flag, integer, json, list, name, text } from './parameter.js';
import { LONGEST_WAIT_MS, stepSchema } from './step-schema.js';

const timeouts = {
  timeoutSeconds: integer(['timeout', 'timeout_seconds'], 'Seconds to wait.', [0, LONGEST_WAIT_MS / 1000]),
  timeoutMs: integer('timeout_ms', 'Milliseconds to wait.', [0, LONGEST_WAIT_MS]),
};
const prompt = text(['prompt', 'message'], 'The question to show.');
const question = {
  prompt,
  ...timeouts,
  deliveryTarget: name('delivery_target_id', 'Where to announce the question.'),
  interaction: json('interaction_spec', 'A form for the host to show.'),
};
const onTimeout = choice('on_timeout', 'Whether an unanswered question fails the step.', ['fail', 'continue', 'skip']);

export const humanInputSchema = stepSchema({
  type: 'human_input',
  category: 'human',
  description: 'Waits for a person to type an answer, and outputs it.',
  parameters: {
    ...question,
    variable: name('variable', 'The variable that takes the answer.', 'user_input'),
    onTimeout,
  },
});

export const humanApprovalSchema = stepSchema({
  type: 'human_approval',
  category: 'human',
  description: 'Waits for a person to approve or reject the input.',
  branches: true,
  parameters: {
    ...question,
    approvers: list('approvers', 'The subjects who may answer; anyone in the scope by default.'),
    defaultDecision: choice('timeout_default_decision', 'The decision when time runs out.', ['reject', 'approve']),
    onReject: choice('on_reject', 'Whether a rejection fails the step, or takes the branch `false`.', [
      'fail',
      'continue',
      'skip',
    ]),
  },
});

export const secureInputSchema = stepSchema({
  type: 'secure_input',
  category: 'human',
  description: 'Waits for a person to type a secret, which only connector calls can use.',
  aliases: { secret_input: {} },
  parameters: {
    ...question,
    variable: name('variable', "The secret's name.", 'secure_input'),
    onTimeout,
    allowEmpty: flag(['allow_empty', 'allowEmpty'], 'Accepts an empty answer.'),
    mask: text(['redacted_output', 'masked_output', 'display_value'], "The step's output.", '[secure input captured]'),
  },
});

export const waitSignalSchema = stepSchema({
  type: 'wait_signal',
  category: 'human',
  description: "Waits for a named signal, and outputs the signal's payload.",
  aliases: { wait: {} },
  prefixes: ['external_approval.'],
  parameters: { signalName: name(['signal_name', 'signal'], "The signal's name.", 'default'), prompt, ...timeouts },
});

export const notifySchema = stepSchema({
  type: 'notify',
  category: 'human',
  description: 'Sends a message to a delivery target.',
  parameters: {
    deliveryTarget: name('delivery_target_id', 'The delivery target.'),
    interaction: json('interaction_spec', 'The message: `{title, body, fields, actions, cards}`.'),
    template: json('interaction_template_spec', "A message of the target's own: `{template_id, template_variable}`."),
  },
});
