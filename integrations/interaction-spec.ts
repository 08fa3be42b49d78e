import { CallError } from '../schemas/calls.js';
import type { Json } from '../schemas/plan.js';

export type Spec = Record<string, Json | undefined>;

export const isSpec = (value: unknown): value is Spec =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Reads a step's `interaction_spec` or `interaction_template_spec`. */
export function readSpec(json: string | undefined): Spec | undefined {
  if (!json) return undefined;
  let spec: unknown;
  try {
    spec = JSON.parse(json);
  } catch {
    // Refused below, like any other text that is no object.
  }
  if (isSpec(spec)) return spec;
  throw new CallError({ code: 'DELIVERY_FAILED', message: 'the interaction spec is not a JSON object', final: true });
}
