// A schema is otherwise first used when its value arrives, which for an output is after every side effect.
import { llmCallSchema } from '../../../schemas/steps/ai.js';
import { tryParseJson } from '../../json/parse.js';
import { excerpt } from '../../text.js';
import { hasExpression, usesOf, written, type Draft } from '../draft.js';
import type { Report } from '../report.js';
import { nodeAt, type YamlNode } from '../tree.js';

const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];

type Fault = (node: YamlNode, message: string, hint?: string) => void;
type Rule = (node: YamlNode, keyword: string, fault: Fault) => void;

export function checkJsonSchemas(draft: Draft): void {
  const { root, steps, report } = draft;
  const check = (node: YamlNode | undefined, field: string, stepId?: string) => {
    if (node?.kind === 'map') schema(node, field, faultIn(report, field, stepId));
  };
  for (const field of ['input_schema', 'output_schema']) check(nodeAt(root, field), field);
  for (const { node, step } of steps) if (step.typed) check(nodeAt(node, 'output_schema'), 'output_schema', step.id);
  for (const use of usesOf(draft, llmCallSchema)) {
    const given = written(use, llmCallSchema.parameters.outputSchema);
    if (!given) continue;
    check(given.node, 'output_schema', use.place.stepId);
    if (!hasExpression(given.text) && tryParseJson(given.text)?.kind !== 'object')
      report.add('invalid_schema', given.place, "'output_schema' must be a map, or a JSON object as text");
  }
}

function faultIn(report: Report, field: string, stepId: string | undefined): Fault {
  return (node, message, hint) => {
    if (node.kind === 'scalar' && hasExpression(node.text)) return;
    report.add('invalid_schema', { at: node.at, end: node.end, field, stepId }, `In '${field}', ${message}`, hint);
  };
}

const holds = (node: YamlNode, type: string) => node.kind === 'scalar' && typeof node.value === type;

const schema: Rule = (node, keyword, fault) => {
  if (node.kind === 'map') {
    for (const [key, entry] of node.entries) RULES.get(key)?.(entry.node, key, fault);
  } else if (!holds(node, 'boolean')) {
    const type = node.kind === 'scalar' && TYPES.includes(node.text) ? node.text : 'string';
    fault(node, `${excerpt(keyword)} must be a schema`, `Write a map such as '{type: ${type}}'.`);
  }
};

const typeName: Rule = (node, _keyword, fault) => {
  const name = node.kind === 'scalar' ? node.text : '';
  if (holds(node, 'string') && TYPES.includes(name)) return;
  const hint = `The types are ${TYPES.slice(0, -1).join(', ')} and 'null', in quotes.`;
  fault(node, name === '' ? 'a type must be a name' : `there is no type ${excerpt(name)}`, hint);
};

const listOf =
  (item?: Rule, hint = 'Write it as [a, b].'): Rule =>
  (node, keyword, fault) => {
    if (node.kind !== 'list') fault(node, `'${keyword}' must be a list`, hint);
    else for (const each of node.items) item?.(each, keyword, fault);
  };

const oneOrMany =
  (item: Rule): Rule =>
  (node, keyword, fault) =>
    (node.kind === 'list' ? listOf(item) : item)(node, keyword, fault);

const namedSchemas: Rule = (node, keyword, fault) => {
  if (node.kind !== 'map') fault(node, `'${keyword}' must be a map`, "Write it as '{name: {type: string}}'.");
  else for (const [name, entry] of node.entries) schema(entry.node, name, fault);
};

const number: Rule = (node, keyword, fault) => {
  if (!holds(node, 'number')) fault(node, `'${keyword}' must be a number`, 'Write the number without quotes.');
};

const each = (keywords: string, rule: Rule) => keywords.split(' ').map((keyword) => [keyword, rule] as const);

const RULES: ReadonlyMap<string, Rule> = new Map([
  ['type', oneOrMany(typeName)],
  ['items', oneOrMany(schema)],
  ['enum', listOf()],
  ['required', listOf(undefined, "List the names beside 'properties', as in 'required: [id]'.")],
  ...each('properties patternProperties $defs definitions', namedSchemas),
  ...each('allOf anyOf oneOf prefixItems', listOf(schema)),
  ...each('not if then else contains additionalProperties propertyNames', schema),
  ...each('minimum maximum exclusiveMinimum exclusiveMaximum multipleOf', number),
  ...each('minLength maxLength minItems maxItems minProperties maxProperties', number),
]);
