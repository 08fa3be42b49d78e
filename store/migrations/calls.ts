import type { Kysely } from 'kysely';

export interface Tables {
  turns: { id: string; run_id: string; body: string };
  paid_calls: { id: string; run_id: string };
  spending: {
    run_id: string;
    prompt_tokens: number;
    completion_tokens: number;
    total_tokens: number;
    cost_usd: number;
  };
  rate_limits: { key: string; free_at_ms: number };
  secrets: { run_id: string; ref: string; sealed: string };
  leases: { id: string; generation: number };
  lease_claims: { run_id: string; lease_id: string };
}

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  const keyedBy = (table: keyof Tables, key: string) =>
    schema.createTable(table).addColumn(key, 'text', (column) => column.primaryKey());
  const tables = [
    keyedBy('turns', 'id')
      .addColumn('run_id', 'text', (column) => column.notNull())
      .addColumn('body', 'text', (column) => column.notNull()),
    keyedBy('paid_calls', 'id').addColumn('run_id', 'text', (column) => column.notNull()),
    keyedBy('spending', 'run_id')
      .addColumn('prompt_tokens', 'double precision', (column) => column.notNull())
      .addColumn('completion_tokens', 'double precision', (column) => column.notNull())
      .addColumn('total_tokens', 'double precision', (column) => column.notNull())
      .addColumn('cost_usd', 'double precision', (column) => column.notNull()),
    keyedBy('rate_limits', 'key').addColumn('free_at_ms', 'double precision', (column) => column.notNull()),
    keyedBy('leases', 'id').addColumn('generation', 'integer', (column) => column.notNull()),
    schema
      .createTable('secrets')
      .addColumn('run_id', 'text')
      .addColumn('ref', 'text')
      .addColumn('sealed', 'text', (column) => column.notNull())
      .addPrimaryKeyConstraint('secrets_key', ['run_id', 'ref']),
    schema
      .createTable('lease_claims')
      .addColumn('run_id', 'text')
      .addColumn('lease_id', 'text')
      .addPrimaryKeyConstraint('lease_claims_key', ['run_id', 'lease_id']),
  ];
  for (const table of tables) await table.execute();
  await schema.createIndex('paid_calls_by_run').on('paid_calls').column('run_id').execute();
  await schema.createIndex('turns_by_run').on('turns').column('run_id').execute();
}
