import { choice, integer, json, list, name, text, verbatim } from './parameter.js';
import { stepSchema, UNBOUNDED } from './step-schema.js';

const concurrency = {
  maxWorkers: integer('max_concurrent_workers', 'The most sub-steps in flight; 20 by default.', [0, 200]),
  minWorkers: integer(
    ['min_concurrent_workers', 'min_workers', 'concurrency_floor'],
    'Raises the default for the most in flight.',
    [0, 200],
  ),
};
const itemSource = {
  delimiter: verbatim(['delimiter', 'separator'], 'What separates items; a line of `---` by default.'),
  items: list('items', 'Items to use when the input has none.'),
};
const workerSteps = {
  type: name(['sub_step_type', 'child_step_type'], "The sub-steps' type.", 'llm_call'),
  role: name(['sub_target_role', 'child_target_role'], "The sub-steps' role; the step's own by default."),
};
const output = choice('output', 'Joins the results by lines of `---`, or as JSON.', ['text', 'json']);

export const parallelSchema = stepSchema({
  type: 'parallel',
  category: 'composition',
  description:
    'Gives the input to several workers or `children` at once, and joins their outputs or puts them to a vote.',
  aliases: { parallel_fanout: {}, fan_out: {} },
  branches: true,
  runsChildren: true,
  prefixes: ['vote_param_'],
  subStepPrefixes: ['sub_param_'],
  parameters: {
    workers: list('workers', 'Roles, one sub-step each.'),
    count: integer('parallel_count', 'Sub-steps to run when there are no `workers`.', [1, UNBOUNDED], 3),
    ...workerSteps,
    voteType: name('vote_step_type', 'The type of a sub-step that decides among the outputs.'),
    output,
    ...concurrency,
  },
});

export const raceSchema = stepSchema({
  type: 'race',
  category: 'composition',
  description: 'Starts several workers, outputs the first success and cancels the rest.',
  aliases: { select: {} },
  subStepPrefixes: ['sub_param_'],
  parameters: {
    workers: list(['workers', 'worker_roles'], 'Roles, one sub-step each.'),
    count: integer(['count', 'race_count'], 'Sub-steps to run when there are no `workers`.', [1, 10], 2),
    ...workerSteps,
  },
});

export const foreachSchema = stepSchema({
  type: 'foreach',
  category: 'composition',
  description: 'Runs a sub-step or a body of `children` for each item of the input.',
  aliases: { for_each: {}, foreach_llm: { sub_step_type: 'llm_call' } },
  runsChildren: true,
  subStepPrefixes: ['sub_param_'],
  parameters: {
    type: name(['sub_step_type', 'step'], "The sub-steps' type; `parallel` when there are no `children`."),
    role: name(['sub_target_role', 'sub_role'], "The sub-steps' role; the step's own by default."),
    source: choice(['items_source', 'source'], "The input's items, or the run's files.", ['input', 'input_file_refs']),
    ...itemSource,
    output,
    onItemError: choice('on_item_error', 'Fails at the first failed item, or reports each.', ['fail', 'continue']),
    ...concurrency,
  },
});

export const mapReduceSchema = stepSchema({
  type: 'map_reduce',
  category: 'composition',
  description: 'Maps each item of the input, then reduces the joined results.',
  aliases: { mapreduce: {}, map_reduce_llm: { map_step_type: 'llm_call', reduce_step_type: 'llm_call' } },
  subStepPrefixes: ['map_param_', 'reduce_param_'],
  parameters: {
    mapType: name(['map_step_type', 'map_type'], "The map sub-steps' type.", 'llm_call'),
    mapRole: name(['map_target_role', 'map_role'], "The map sub-steps' role; the step's own by default."),
    reduceType: verbatim(
      ['reduce_step_type', 'reduce_type'],
      "The reducer's type, `llm_call` by default; empty for none.",
    ),
    reduceRole: name(['reduce_target_role', 'reduce_role'], "The reducer's role; the step's own by default."),
    reducePrefix: text(['reduce_prompt_prefix', 'reduce_prefix'], 'Text put before the joined results.'),
    ...itemSource,
    ...concurrency,
  },
});

const bound = (key: string) => name(key, 'A bound for `label_count_constraints`.');

export const voteSchema = stepSchema({
  type: 'vote',
  category: 'composition',
  description: 'Decides among candidates by a rule, and branches on `agreed`, `rejected` or `inconclusive`.',
  aliases: { vote_consensus: {} },
  branches: true,
  parameters: {
    mode: name(
      ['rule_mode', 'mode'],
      '`majority`, `all`, `quorum`, `label_count_constraints` or `predicate`.',
      'majority',
    ),
    quorumCount: name('quorum_count', 'Approvals that make a quorum.'),
    quorumRatio: name('quorum_ratio', 'The share of approvals that makes a quorum.'),
    minApprove: bound('min_approve_count'),
    maxApprove: bound('max_approve_count'),
    minReject: bound('min_reject_count'),
    maxReject: bound('max_reject_count'),
    minAbstain: bound('min_abstain_count'),
    maxAbstain: bound('max_abstain_count'),
    constraints: json('count_constraints', 'A list of `{label, min_count, max_count}`.'),
    labelSource: name(
      'label_source',
      'What labels a candidate: `success`, `branch_key`, `annotation` or `output`.',
      'success',
    ),
    labelField: name('label_field', 'The annotation that holds the label.'),
    predicate: name(['predicate_id', 'predicate'], '`non_empty_output` or `exact_label:<label>`.'),
    winnerPolicy: name('winner_policy', '`first_approved`, `first_success` or `first`.', 'first_approved'),
    onAgreed: name('on_agreed', 'The branch key for agreement.', 'agreed'),
    onRejected: name('on_rejected', 'The branch key for rejection.', 'rejected'),
    onInconclusive: name('on_inconclusive', 'The branch key for neither.', 'inconclusive'),
  },
});

export const makerVoteSchema = stepSchema({
  type: 'maker_vote',
  category: 'composition',
  description: 'Outputs the most frequent of the candidates.',
  parameters: {
    maxLength: integer('max_response_length', 'Longer candidates are dropped.', [1, UNBOUNDED], 2200),
  },
});

export const workflowCallSchema = stepSchema({
  type: 'workflow_call',
  category: 'composition',
  description: 'Runs another workflow as a child, and takes its result.',
  aliases: { sub_workflow: {} },
  parameters: {
    workflow: name('workflow', "The child's name, in the run's bundle or the catalog.", ''),
    lifecycle: choice('lifecycle', 'Passed to the child, which always starts fresh.', [
      'singleton',
      'transient',
      'scope',
    ]),
  },
});

export const workflowYamlValidateSchema = stepSchema({
  type: 'workflow_yaml_validate',
  category: 'composition',
  description: 'Validates the last fenced YAML block of the input as a workflow.',
  parameters: {},
});

export const dynamicWorkflowSchema = stepSchema({
  type: 'dynamic_workflow',
  category: 'composition',
  description: "Replaces the run's definition with the last fenced YAML block of the input.",
  parameters: { originalInput: text('original_input', "The new definition's input.", '') },
});
