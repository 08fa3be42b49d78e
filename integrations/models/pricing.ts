import { CallError } from '../../schemas/calls.js';
import type { Config } from '../../schemas/config.js';
import type { Plan, PlanStep } from '../../schemas/plan.js';
import { chooseModel, type ModelChoice, type ModelWish } from './choice.js';

const ROLE_STEPS = ['llm_call', 'evaluate', 'reflect'];

/** USD per million tokens. */
export function priceOf({ provider: { prices = {} }, model }: ModelChoice) {
  return Object.hasOwn(prices, model) ? prices[model] : undefined;
}

/**
 * The models that the plan's cost cap could not count; none if it has no such cap. This sees only what is written
 * out in the plan, so each call checks again.
 */
export function unpricedModels(config: Config, plan: Plan, modelOverride?: string): string[] {
  if (plan.budget?.maxCostUsd === undefined) return [];
  const unpriced = new Set<string>();
  for (const wish of wishesOf(plan, plan.steps)) {
    try {
      const choice = chooseModel(config, { ...wish, model: modelOverride ?? wish.model });
      if (!priceOf(choice)) unpriced.add(choice.model);
    } catch (error) {
      // A missing provider is the step's to report, if the step is ever reached.
      if (!(error instanceof CallError)) throw error;
    }
  }
  return [...unpriced];
}

function* wishesOf(plan: Plan, steps: PlanStep[]): Generator<ModelWish> {
  for (const { type, role: roleId, typed, children = [] } of steps) {
    if (typed?.type === 'llm') yield { scenario: typed.scenario };
    if (ROLE_STEPS.includes(type)) {
      const role = plan.roles.find(({ id }) => id === (roleId ?? 'assistant'));
      if (role?.agentKind === undefined) yield { provider: role?.provider, model: role?.model };
    }
    yield* wishesOf(plan, children);
  }
}
