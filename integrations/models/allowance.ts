import { setTimeout as sleep } from 'node:timers/promises';
import { CallError } from '../../schemas/calls.js';
import type { RunIdentity } from '../../schemas/run.js';
import type { Store } from '../../store/store.js';
import type { CallContext } from '../call-context.js';
import type { ModelChoice } from './choice.js';
import { priceOf } from './pricing.js';

/** Returns when a request may leave: no budget is spent, and the provider's rate limit has room. */
export async function awaitAllowance(store: Store, choice: ModelChoice, { run, signal }: CallContext): Promise<void> {
  await checkBudgets(store, choice, run);
  const perMinute = choice.provider.rate_limit?.requests_per_minute;
  if (perMinute === undefined) return;
  const waitMs = await store.rateLimits.reserve(`provider:${choice.providerName}`, 60_000 / perMinute);
  if (waitMs <= 0) return;
  await sleep(waitMs, undefined, { signal });
  // The calls ahead in the queue may have spent what was left.
  await checkBudgets(store, choice, run);
}

async function checkBudgets(store: Store, choice: ModelChoice, run: RunIdentity): Promise<void> {
  for (const { runId, maxTokens, maxCostUsd } of run.budgets) {
    if (maxCostUsd !== undefined && !priceOf(choice)) {
      const message = `budget.max_cost_usd needs a price for the model '${choice.model}'. Add one under providers.${choice.providerName}.prices`;
      throw new CallError({ code: 'MODEL_UNPRICED', message, final: true });
    }
    const { totalTokens, costUsd } = await store.spending.total(runId);
    const exceeded = (spent: string) => {
      const whose = runId === run.runId ? "the run's budget" : `the budget of run ${runId}`;
      return new CallError({ code: 'BUDGET_EXCEEDED', message: `${whose} is spent: ${spent}`, final: true });
    };
    if (maxTokens !== undefined && totalTokens >= maxTokens) throw exceeded(`${totalTokens} of ${maxTokens} tokens`);
    // Rounding keeps a sum of binary fractions from falling just short of the cap.
    const spentUsd = Number(costUsd.toPrecision(12));
    if (maxCostUsd !== undefined && spentUsd >= maxCostUsd) throw exceeded(`$${spentUsd} of $${maxCostUsd}`);
  }
}
