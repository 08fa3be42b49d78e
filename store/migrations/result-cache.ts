import type { Kysely } from 'kysely';

export interface Tables {
  /** Points at the run that holds each result, so that no value is stored twice. */
  result_cache: { key: string; scope: string; workflow: string; run_id: string; stored_at_ms: number };
}

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema
    .createTable('result_cache')
    .addColumn('key', 'text', (column) => column.primaryKey())
    .addColumn('scope', 'text', (column) => column.notNull())
    .addColumn('workflow', 'text', (column) => column.notNull())
    .addColumn('run_id', 'text', (column) => column.notNull())
    .addColumn('stored_at_ms', 'double precision', (column) => column.notNull())
    .execute();
  await schema.createIndex('result_cache_by_age').on('result_cache').column('stored_at_ms').execute();
}
