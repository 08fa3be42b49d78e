import type { PlanStep } from '../schemas/plan.js';
import { readParameters, type Parameters, type ParamsOf } from '../schemas/steps/parameter.js';
import type { StepSchema } from '../schemas/steps/step-schema.js';
import type { Effects } from './effects.js';
import type { Outcome } from './outcome.js';

export interface StepContext<Params = unknown> {
  /** The step as written. */
  step: PlanStep;
  params: Params;
  /** Every parameter after interpolation, under the names written. */
  parameters: Record<string, string>;
  input: string;
  effects: Effects;
}

interface StepTraits {
  /** A `compensation` is owed from the moment the step starts, not only once it has succeeded. */
  sideEffect?: true;
  /** The handler applies `timeout_ms` itself. */
  ownsTimeout?: true;
  /** Whether dispatch must leave a parameter as written. */
  keepsRaw?: (name: string, step: PlanStep, isSubStep: boolean) => boolean;
}

export interface StepHandler extends StepTraits {
  schema: StepSchema;
  handle(context: Omit<StepContext, 'params'>): Outcome | Promise<Outcome>;
}

/**
 * A handler may be abandoned before any call or in any wait, and entered again from the top.
 * One that makes several calls keeps its progress in `effects.remember` or `effects.once`.
 */
export function defineStep<P extends Parameters>(
  schema: StepSchema<P>,
  handle: (context: StepContext<ParamsOf<P>>) => Outcome | Promise<Outcome>,
  traits: StepTraits = {},
): StepHandler {
  return {
    schema,
    ...traits,
    handle: (context) => handle({ ...context, params: readParameters(schema.parameters, context.parameters) }),
  };
}
