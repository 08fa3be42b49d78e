import type { Db } from './database.js';

/** What must outlast a lease's workflow: its generation, and which runs have asked for it. */
export class Leases {
  constructor(private readonly db: Db) {}

  async nextGeneration(leaseId: string): Promise<number> {
    const { generation } = await this.db
      .insertInto('leases')
      .values({ id: leaseId, generation: 1 })
      .onConflict((conflict) =>
        conflict.column('id').doUpdateSet((row) => ({ generation: row('leases.generation', '+', 1) })),
      )
      .returning('generation')
      .executeTakeFirstOrThrow();
    return generation;
  }

  async noteClaim(runId: string, leaseId: string): Promise<void> {
    await this.db
      .insertInto('lease_claims')
      .values({ run_id: runId, lease_id: leaseId })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  async claimedBy(runId: string): Promise<string[]> {
    const claims = await this.db.selectFrom('lease_claims').select('lease_id').where('run_id', '=', runId).execute();
    return claims.map(({ lease_id }) => lease_id);
  }
}
