import type { DebugStep } from '../../schemas/run.js';
import type { RunState } from '../state.js';

/** The top-level steps that succeeded, in the order of their last visits. */
export function debugSteps({ plan, variables, topVisits }: RunState): DebugStep[] {
  const visitOf = (id: string) => topVisits.get(id) ?? 0;
  return plan.steps
    .toSorted((a, b) => visitOf(a.id) - visitOf(b.id))
    .flatMap(({ id, type }) => {
      const result = variables.results.get(id);
      if (!result || result.error !== undefined) return [];
      return { id, type, output: { text: result.output.text, json: result.output.json } };
    });
}
