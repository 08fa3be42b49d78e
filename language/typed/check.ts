import type { Plan } from '../../schemas/plan.js';
import { BUILTIN_SCENARIOS } from '../../schemas/typed.js';
import { excerpt } from '../text.js';
import { checkToolStep, checkWorkflowStep } from './check-calls.js';
import { checkInputRefs, checkStepRefs, type Suggest } from './check-refs.js';
import type { Finding, Surroundings } from './finding.js';
import { inferTypes } from './inference.js';
import { Purity } from './purity.js';

interface Options {
  surroundings: Surroundings;
  /** Those that the configuration adds. */
  scenarios?: string[];
  suggest: Suggest;
}

/** The static checks of typed steps. The plan may be that of a file with errors. */
export function* checkTypes(plan: Plan, { surroundings, scenarios = [], suggest }: Options): Generator<Finding> {
  yield* checkStepRefs(plan, suggest);
  yield* checkInputRefs(plan, suggest);

  const purity = new Purity(surroundings);
  const known = [...new Set([...BUILTIN_SCENARIOS, ...scenarios])];
  for (const [step, typeOf] of inferTypes(plan, surroundings)) {
    const { id: stepId, typed } = step;
    const context = { plan, surroundings, typeOf, suggest };
    if (typed?.type === 'tool') for (const found of checkToolStep(typed, context)) yield { ...found, stepId };
    if (typed?.type === 'workflow') for (const found of checkWorkflowStep(typed, context)) yield { ...found, stepId };
    if (typed?.type === 'llm' && !known.includes(typed.scenario)) {
      const hint = suggest(typed.scenario, known) ?? `Choose from ${known.join(', ')}.`;
      const message = `There is no scenario ${excerpt(typed.scenario)}`;
      yield { code: 'invalid_scenario', stepId, field: ['scenario'], message, hint };
    }
    const impurity = typed?.pure ? purity.ofStep(step, plan) : undefined;
    if (impurity?.isCertain)
      yield { code: 'impure_step', stepId, field: ['pure'], message: `The step is not pure: ${impurity.reason}` };
  }
  const impurity = plan.pure ? purity.ofWorkflow(plan) : undefined;
  if (impurity?.isCertain)
    yield { code: 'impure_step', field: ['pure'], message: `The workflow is not pure, because ${impurity.reason}` };
}
