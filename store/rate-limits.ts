import type { Db } from './database.js';
import { sql } from './kysely.js';

export class RateLimits {
  constructor(private readonly db: Db) {}

  /** Takes the next free slot, `intervalMs` after the last, and gives the milliseconds until it begins. */
  async reserve(key: string, intervalMs: number): Promise<number> {
    const nowMs = Date.now();
    const slot = sql<number>`case when rate_limits.free_at_ms > ${nowMs} then rate_limits.free_at_ms else ${nowMs} end`;
    const { free_at_ms } = await this.db
      .insertInto('rate_limits')
      .values({ key: JSON.stringify(key), free_at_ms: nowMs + intervalMs })
      .onConflict((conflict) =>
        conflict.column('key').doUpdateSet((row) => ({ free_at_ms: row(slot, '+', intervalMs) })),
      )
      .returning('free_at_ms')
      .executeTakeFirstOrThrow();
    return Math.max(0, Math.round(free_at_ms - intervalMs - Date.now()));
  }
}
