import { choice, integer, list, name, text, verbatim } from './parameter.js';
import { stepSchema, UNBOUNDED } from './step-schema.js';

export const assignSchema = stepSchema({
  type: 'assign',
  category: 'data',
  description: 'Outputs a value, and stores it in a variable.',
  parameters: {
    target: name('target', 'The variable to set.'),
    value: verbatim('value', 'The value; `$input` is the input itself.'),
  },
});

export const transformSchema = stepSchema({
  type: 'transform',
  category: 'data',
  description: 'Reshapes the input with a text, JSON, arithmetic or template operation.',
  parameters: {
    op: name(['op', 'operation'], 'The operation.', 'identity'),
    template: text('template', 'The source for `op: template`, which sees the input as `data`.'),
    count: integer(['n', 'count'], 'Lines to take (5), or array elements to extract (all).', [1, 10_000]),
    delimiter: verbatim(['separator', 'delimiter'], 'For `split` and `join`; a newline by default.'),
    path: name(['path', 'json_path'], 'A dotted path into the JSON input.'),
    fields: list(['field', 'fields'], 'Paths that `json_extract` keeps.'),
    sortBy: name('sort_by', 'The path by which `json_extract` sorts an array.'),
    order: choice('order', 'The direction of `sort_by`.', ['asc', 'desc']),
    precision: name(['precision', 'scale'], 'Decimal places to round to, from 0 to 28.'),
    value: name(['value', 'value_field'], 'The path of the number in each element.'),
    groupKey: name(['key', 'group_key', 'group_by'], 'The path to group by.'),
    aggregate: name(['aggregate', 'agg'], '`sum`, `count` or `avg`.'),
    sourceId: text('source_id', 'Copied to each feed item.'),
    sourceUrl: text('source_url', 'Copied to each feed item.'),
  },
});

export const retrieveFactsSchema = stepSchema({
  type: 'retrieve_facts',
  category: 'data',
  description: 'Outputs the lines of the input that share the most words with a query.',
  parameters: {
    query: text(['query', 'keywords'], 'The words to look for.', ''),
    topK: integer(['top_k', 'k'], 'How many facts to output.', [1, 100], 5),
    delimiter: verbatim(['delimiter', 'separator'], 'What separates facts; a newline by default.'),
    facts: list('facts', 'Facts to use when the input has none.'),
  },
});

export const guardSchema = stepSchema({
  type: 'guard',
  category: 'data',
  description: 'Checks the input, and fails, skips or jumps when the check does not hold.',
  aliases: { assert: {} },
  parameters: {
    check: choice('check', 'What to check.', ['not_empty', 'json_valid', 'regex', 'max_length', 'contains']),
    pattern: text('pattern', 'For `regex`: an unanchored RE2 pattern.'),
    max: integer('max', 'For `max_length`: the greatest length.', [0, UNBOUNDED]),
    keyword: text('keyword', 'For `contains`: the text to find, in any case.'),
    onFail: choice('on_fail', 'What a failed check does.', ['fail', 'skip', 'branch']),
    branchTarget: name('branch_target', 'The step that `on_fail: branch` jumps to.'),
  },
});
