import { findStepSchema, STEP_SCHEMAS } from '../../schemas/steps/catalog.js';
import type { StepSchema } from '../../schemas/steps/step-schema.js';
import { excerpt } from '../text.js';
import { hasExpression, type Loading } from './draft.js';
import type { Place } from './report.js';

const ANOTHER_ENGINE = "is internal to Aevatar's engine";
const MAKER = ['is not implemented', "Compose 'foreach', 'parallel' and 'maker_vote' instead."] as const;
const TYPED = ['is typed, so it cannot be a sub-step', "Write it as a step under 'children'."] as const;
const REFUSED = new Map<string, readonly [reason: string, hint: string]>([
  ['tool', TYPED],
  ['llm', TYPED],
  ['workflow', TYPED],
  ['actor_send', [ANOTHER_ENGINE, "Use 'workflow_call' or 'connector_call'."]],
  ['workflow_loop', [ANOTHER_ENGINE, "Use 'while', or route back with 'next'."]],
  ['http_request', ['would call a host that no connector allows', "Use 'connector_call' with an HTTP connector."]],
  ['maker_recursive', MAKER],
  ['maker_recursive_solve', MAKER],
]);

const TYPE_NAMES = STEP_SCHEMAS.flatMap(({ type, aliases }) => [type, ...Object.keys(aliases ?? {})]);

interface ResolvedType {
  type: string;
  schema?: StepSchema;
  /** Parameters that the name stands for. */
  implied: [name: string, value: string][];
}

export function resolveType(text: string, place: Place, { report, options }: Loading): ResolvedType {
  const name = text.trim().toLowerCase();
  const schema = findStepSchema(name);
  if (schema) return { type: schema.type, schema, implied: Object.entries(schema.aliases?.[name] ?? {}) };

  const { extraStepTypes = [] } = options;
  const plugin = extraStepTypes.find((type) => type.toLowerCase() === name);
  if (plugin !== undefined) return { type: plugin, implied: [] };

  const refusal = REFUSED.get(name);
  if (refusal) report.add('unsupported_feature', place, `The step type '${name}' ${refusal[0]}`, refusal[1]);
  else {
    const hint = hasExpression(name)
      ? "A type cannot be an expression. Choose between steps with 'switch'."
      : report.suggest(name, [...TYPE_NAMES, 'tool', 'llm', 'workflow', ...extraStepTypes]);
    report.add('unknown_step_type', place, `Unknown step type ${excerpt(text)}`, hint);
  }
  return { type: name, implied: [] };
}

export function parameterNames(schema: StepSchema): string[] {
  return Object.values(schema.parameters).flatMap(({ names }) => names);
}

export function takesParameter(schema: StepSchema, name: string): boolean {
  const prefixes = [...(schema.prefixes ?? []), ...(schema.subStepPrefixes ?? [])];
  return prefixes.some((prefix) => name.startsWith(prefix)) || parameterNames(schema).includes(name);
}
