// Levels 1 and 2: what refs name, and what they read of the input.
import type { Plan } from '../../schemas/plan.js';
import { excerpt } from '../text.js';
import type { Finding } from './finding.js';
import { everyStep, isAllTyped, sourcesOf } from './refs.js';
import { asSchema, propertyNames, requiredOf } from './schema-walk.js';

export type Suggest = (typed: string, candidates: Iterable<string>) => string | undefined;

const readsOf = (plan: Plan) =>
  everyStep(plan.steps).flatMap((step, index) =>
    (step.typed ? sourcesOf(step.typed) : []).map((source) => ({ ...source, stepId: step.id, index })),
  );

export function* checkStepRefs(plan: Plan, suggest: Suggest): Generator<Finding> {
  const steps = everyStep(plan.steps);
  const positions = new Map(steps.map(({ id }, index) => [id, index] as const).reverse());
  for (const { ref, field, stepId, index } of readsOf(plan)) {
    if (ref.ref === 'prev' && index === 0) {
      yield { code: 'prev_unavailable', stepId, field, message: "The first step has no 'prev'" };
    }
    if (ref.ref !== 'step') continue;
    const position = positions.get(ref.id);
    if (position === undefined) {
      const hint = suggest(ref.id, positions.keys());
      yield { code: 'unknown_step_ref', stepId, field, message: `There is no step ${excerpt(ref.id)}`, hint };
    } else if (position >= index) {
      const message = position === index ? 'A step cannot read its own output' : `${excerpt(ref.id)} comes later`;
      yield { code: 'forward_step_ref', stepId, field, message };
    }
  }
}

export function* checkInputRefs(plan: Plan, suggest: Suggest): Generator<Finding> {
  if (!asSchema(plan.inputSchema?.properties)) return;
  const declared = new Set(propertyNames(plan.inputSchema));
  const read = new Set<string | undefined>();
  for (const { ref, field, stepId } of readsOf(plan)) {
    if (ref.ref !== 'input') continue;
    const [name] = ref.path;
    read.add(name);
    if (name === undefined || declared.has(name)) continue;
    const message = `input_schema has no property ${excerpt(name)}`;
    yield { code: 'input_path_missing', stepId, field, message, hint: suggest(name, declared) };
  }
  // A ref with no path reads all of the input, and so may any step that is not typed.
  if (read.has(undefined) || !isAllTyped(plan)) return;
  for (const name of [...declared].filter((name) => !read.has(name))) {
    const message = `No step reads the input ${excerpt(name)}`;
    yield { code: 'unused_input', field: ['input_schema', 'properties', name], message };
  }
  for (const name of requiredOf(plan.inputSchema).filter((name) => !read.has(name))) {
    const message = `The input ${excerpt(name)} is required, but no step reads it`;
    yield { code: 'required_input_uncovered', field: ['input_schema', 'required'], message };
  }
}
