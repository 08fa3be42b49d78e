import { graphOf } from '../../language/graph.js';
import { sourcesOf } from '../../language/typed/refs.js';
import type { Plan } from '../../schemas/plan.js';
import type { Drawing } from '../graph/layout.js';

/** An edge leads from a step to each typed step that reads its output. */
export function dependenciesOf(plan: Plan): Drawing {
  const edges = plan.steps.flatMap(({ id: to, typed }, index) => {
    const sources = (typed ? sourcesOf(typed) : []).flatMap(({ ref }) =>
      ref.ref === 'step' ? ref.id : ref.ref === 'prev' ? (plan.steps[index - 1]?.id ?? []) : [],
    );
    return [...new Set(sources)].map((from) => ({ from, to, kind: 'data' as const }));
  });
  return { nodes: graphOf(plan).nodes, edges };
}
