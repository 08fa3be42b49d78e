import type { Blobs } from './blobs.js';
import { batches, type Db } from './database.js';
import type { Tables } from './migrations/runs.js';

const ROOTS_PER_PAGE = 100;
const TABLES_BY_RUN = [
  'answers',
  'backoffs',
  'budget_holds',
  'call_claims',
  'decisions',
  'events',
  'lease_claims',
  'open_messages',
  'paid_calls',
  'released_values',
  'result_cache',
  'run_documents',
  'secrets',
  'spending',
  'turns',
  'waits',
] as const;

const MEMBER = ['id', 'phase', 'saga_status', 'finished_at_ms', 'source_id'] as const;
type Member = Pick<Tables['runs'], (typeof MEMBER)[number]>;

const isDeadLetter = ({ saga_status }: Member) => saga_status === 'COMPENSATION_DEAD_LETTER';

/** Forgets old runs. A run goes together with its descendants, whose values and waits it shares. */
export class Retention {
  constructor(
    private readonly db: Db,
    private readonly blobs: Blobs,
  ) {}

  /** Removes what ended before `beforeMs`, and counts the runs. Any number of processes may do so at once. */
  async sweep(beforeMs: number, signal?: AbortSignal): Promise<number> {
    const old = this.db
      .selectFrom('runs')
      .select(['id', 'finished_at_ms'])
      .where('parent_id', 'is', null)
      .where('phase', '=', 'closed')
      .where('finished_at_ms', '<', beforeMs)
      // The newest first, so that a fork goes before the run it came from.
      .orderBy('finished_at_ms', 'desc')
      .orderBy('id', 'desc')
      .limit(ROOTS_PER_PAGE);
    let count = 0;
    for (let page = old; ;) {
      const roots = await page.execute();
      for (const { id } of roots) if (!signal?.aborted) count += await this.removeFamily(id, beforeMs);
      const last = roots.at(-1);
      if (!last || signal?.aborted) return count;
      page = old.where((run) =>
        run(run.refTuple('finished_at_ms', 'id'), '<', run.tuple(last.finished_at_ms, last.id)),
      );
    }
  }

  private async removeFamily(rootId: string, beforeMs: number): Promise<number> {
    const runIds = await this.db.transaction().execute(async (db) => {
      // Writing to the root's row locks it, so that sweeps take turns.
      const root = await db
        .updateTable('runs')
        .set({ phase: 'closed' })
        .where((run) => run.and({ id: rootId, phase: 'closed' }))
        .returning(MEMBER)
        .executeTakeFirst();
      const family = root ? await expiredFamily(db, root, beforeMs) : [];
      for (const ids of batches(family)) {
        for (const table of TABLES_BY_RUN) await db.deleteFrom(table).where('run_id', 'in', ids).execute();
        // Nobody sees a withdrawn run, and after a crash the reconciler removes its blobs and its row.
        const withdrawn = { phase: 'withdrawn', request_key: null, checked_at_ms: Date.now() } as const;
        await db.updateTable('runs').set(withdrawn).where('id', 'in', ids).execute();
      }
      return family;
    });
    for (const id of runIds) {
      await this.blobs.removeRun(id);
      await this.db
        .deleteFrom('runs')
        .where((run) => run.and({ id, phase: 'withdrawn' }))
        .execute();
    }
    return runIds.length;
  }
}

/** The ids of a run and its descendants, or none while any of them is still needed. */
async function expiredFamily(db: Db, root: Member, beforeMs: number): Promise<string[]> {
  // Only its fork keeps a dead letter's rollback from being resumed, so the two go together.
  const source = db
    .selectFrom('runs')
    .select(MEMBER)
    .where('id', '=', root.source_id)
    .where('phase', '!=', 'withdrawn');
  if (root.source_id !== null && (await source.execute()).some(isDeadLetter)) return [];
  const isExpired = ({ phase, finished_at_ms }: Member) =>
    phase === 'closed' && (finished_at_ms ?? Infinity) < beforeMs;
  const family: string[] = [];
  for (let generation = [root]; generation.length > 0;) {
    if (!generation.every(isExpired)) return [];
    const parents = generation;
    generation = [];
    for (const batch of batches(parents)) {
      const ids = batch.map(({ id }) => id);
      family.push(...ids);
      const offspring = await db
        .selectFrom('runs')
        .select(MEMBER)
        .where((run) => run('parent_id', 'in', ids).or('source_id', 'in', ids))
        .where('phase', '!=', 'withdrawn')
        .execute();
      // A fork reads its source's transcripts, and a dead letter without one waits for someone to resume its rollback.
      const forked = new Set(offspring.map(({ source_id }) => source_id));
      if (batch.some((run) => isDeadLetter(run) !== forked.has(run.id))) return [];
      generation = generation.concat(offspring);
    }
  }
  return family;
}
