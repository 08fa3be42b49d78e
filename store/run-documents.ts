import { upgradePlan } from '../schemas/formats.js';
import type { Plan } from '../schemas/plan.js';
import type { FinalState, ForkPoint, RunStart } from '../schemas/run.js';
import type { Content } from '../schemas/values.js';
import type { Db } from './database.js';

/** A workflow that was sent with a run is in no catalog, so its YAML is kept beside its plan. */
export type KeptPlan = Plan & { yaml?: string };

export interface RunDocuments {
  start: RunStart;
  fork: { snapshot?: string; at: ForkPoint };
  /** In a root run: the workflows that it and its descendants may call, as they were when it started. Absent if that is only the plan in `start`. */
  bundle: KeptPlan[];
  output: Content;
  final: FinalState;
  /** The Temporal execution that stored the run in one piece, ahead of its own history. */
  storedWholeBy: string;
}

/** The documents that hold plans. The kernel upgrades a snapshot when it opens one. */
const UPGRADES: { [N in keyof RunDocuments]?: (stored: RunDocuments[N]) => RunDocuments[N] } = {
  start: (start) => ({ ...start, plan: upgradePlan(start.plan) }),
  bundle: (plans) => plans.map(upgradePlan),
};

export const upgradeDocument = <N extends keyof RunDocuments>(name: N, stored: RunDocuments[N]): RunDocuments[N] =>
  UPGRADES[name]?.(stored) ?? stored;

export async function writeDocuments(
  db: Db,
  runId: string,
  documents: Partial<RunDocuments>,
  toColumn: (value: unknown) => string,
): Promise<void> {
  const rows = Object.entries(documents)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ({ run_id: runId, name, body: toColumn(value) }));
  await db
    .insertInto('run_documents')
    .values(rows)
    .onConflict((conflict) =>
      conflict.columns(['run_id', 'name']).doUpdateSet((row) => ({ body: row.ref('excluded.body') })),
    )
    .execute();
}
