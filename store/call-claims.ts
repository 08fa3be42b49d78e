import type { Blobs } from './blobs.js';
import { batches, type Db } from './database.js';
import { fromColumn, toColumn } from './json-columns.js';

export interface Claim {
  /** The same for every attempt of one activity. */
  id: string;
  runId: string;
  attempt: number;
}

/** What another attempt has made of a call. */
type Standing<Result> = { result: Result } | { lapsesAtMs: number };

/** Lets only one attempt at a time make a call, on whichever worker, and keeps its result for the others. */
export class CallClaims {
  constructor(
    private readonly db: Db,
    private readonly blobs: Blobs,
  ) {}

  /** Takes the call, unless it has a result or its holder has been seen in the last `silenceMs`. */
  async take<Result>(claim: Claim, silenceMs: number): Promise<Standing<Result> | 'taken'> {
    const { id, runId, attempt } = claim;
    const holder = { attempt, seen_at_ms: Date.now() };
    const { numInsertedOrUpdatedRows } = await this.db
      .insertInto('call_claims')
      .values({ id, run_id: runId, ...holder })
      .onConflict((conflict) =>
        conflict
          .column('id')
          .doUpdateSet(holder)
          .where('call_claims.result', 'is', null)
          // Its own, if the store took an earlier try and the answer was lost.
          .where((row) =>
            row('call_claims.seen_at_ms', '<=', holder.seen_at_ms - silenceMs).or('call_claims.attempt', '=', attempt),
          ),
      )
      .executeTakeFirstOrThrow();
    if (numInsertedOrUpdatedRows) return 'taken';
    const other = await this.db.selectFrom('call_claims').selectAll().where('id', '=', id).executeTakeFirst();
    if (!other) return this.take(claim, silenceMs);
    if (other.result === null) return { lapsesAtMs: other.seen_at_ms + silenceMs };
    return { result: await fromColumn<Result>(this.blobs, runId, other.result) };
  }

  async renew(ids: string[]): Promise<void> {
    for (const batch of batches(ids))
      await this.db.updateTable('call_claims').set({ seen_at_ms: Date.now() }).where('id', 'in', batch).execute();
  }

  async settle({ id, runId, attempt }: Claim, result: unknown): Promise<void> {
    await this.db
      .updateTable('call_claims')
      .set({ result: await toColumn(this.blobs, runId, result) })
      .where((row) => row.and({ id, attempt }))
      .execute();
  }

  async release({ id, attempt }: Claim): Promise<void> {
    await this.db
      .deleteFrom('call_claims')
      .where((row) => row.and({ id, attempt }))
      .execute();
  }
}
