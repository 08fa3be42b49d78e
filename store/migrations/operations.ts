import type { Kysely } from 'kysely';

export interface Tables {
  /** What the processes that share this database must have in common. */
  agreements: { name: string; value: string };
}

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema
    .createTable('agreements')
    .addColumn('name', 'text', (column) => column.primaryKey())
    .addColumn('value', 'text', (column) => column.notNull())
    .execute();
  // For retention and the metrics.
  await schema.alterTable('paid_calls').addColumn('run_id', 'text').execute();
  await schema.createIndex('paid_calls_by_run').on('paid_calls').column('run_id').execute();
  await schema.createIndex('runs_by_end').on('runs').columns(['finished_at_ms', 'id']).execute();
  await schema.createIndex('runs_by_saga').on('runs').column('saga_status').execute();
  await schema.createIndex('turns_by_run').on('turns').column('run_id').execute();
}
