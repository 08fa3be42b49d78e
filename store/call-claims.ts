import { type Blobs, Damage } from './blobs.js';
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
    try {
      return { result: await fromColumn<Result>(this.blobs, runId, other.result) };
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
      await this.release({ ...claim, attempt: other.attempt });
      return this.take(claim, silenceMs);
    }
  }

  /** Gives those that are lost: another attempt has taken them, or their run has ended. */
  async renew(claims: Claim[]): Promise<Claim[]> {
    const held = new Set<string>();
    for (const attempt of new Set(claims.map((claim) => claim.attempt))) {
      for (const ids of batches(claims.filter((claim) => claim.attempt === attempt).map(({ id }) => id))) {
        const own = this.db.updateTable('call_claims').where('attempt', '=', attempt).where('id', 'in', ids);
        for (const { id } of await own.set({ seen_at_ms: Date.now() }).returning('id').execute()) held.add(id);
      }
    }
    return claims.filter(({ id }) => !held.has(id));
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
