import type { Kysely } from 'kysely';

export interface Tables {
  /** Which attempt of an activity is making a model call, when its worker was last seen alive, and at last its result. */
  call_claims: { id: string; run_id: string; attempt: number; seen_at_ms: number; result: string | null };
}

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema
    .createTable('call_claims')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('run_id', 'text', (column) => column.notNull())
    .addColumn('attempt', 'integer', (column) => column.notNull())
    .addColumn('seen_at_ms', 'double precision', (column) => column.notNull())
    .addColumn('result', 'text')
    .execute();
  await schema.createIndex('call_claims_by_run').on('call_claims').column('run_id').execute();
}
