import type { Plan } from '../../schemas/plan.js';
import type { RunIdentity } from '../../schemas/run.js';
import type { Store } from '../../store/store.js';

/** What a run may call. A root pins it for all its descendants, except that a child started by a tool pins its own. */
export async function pinnedPlans({ runs }: Store, { runId, ancestors }: RunIdentity): Promise<Plan[]> {
  for (const holder of [...ancestors, runId].reverse()) {
    const plans = await runs.document(holder, 'bundle');
    if (plans) return plans;
  }
  return [(await runs.startOf(ancestors[0] ?? runId)).plan];
}
