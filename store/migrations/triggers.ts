import type { ColumnDefinitionBuilder, Kysely } from 'kysely';

export interface Tables {
  schedules: {
    scope: string;
    id: string;
    body: string;
    /** Until when its creator may take to put it on Temporal; 0 once it is there. */
    placing_until_ms: number;
    fire_count: number;
    failure_count: number;
  };
  schedule_fires: { scope: string; schedule_id: string; planned_at_ms: number; body: string };
  webhook_bindings: { route_key: string; scope: string; body: string };
  /** The revisions that configured routes first met. */
  webhook_pins: { id: string; body: string };
  /** `digest` is null until the run has started. */
  webhook_deliveries: { command_id: string; run_id: string; digest: string | null; received_at_ms: number };
}

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  const required = (column: ColumnDefinitionBuilder) => column.notNull();
  const key = (column: ColumnDefinitionBuilder) => column.primaryKey();
  await schema
    .createTable('schedules')
    .addColumn('scope', 'text', required)
    .addColumn('id', 'text', required)
    .addColumn('body', 'text', required)
    .addColumn('placing_until_ms', 'double precision', required)
    .addColumn('fire_count', 'integer', required)
    .addColumn('failure_count', 'integer', required)
    .addPrimaryKeyConstraint('schedules_key', ['scope', 'id'])
    .execute();
  await schema
    .createTable('schedule_fires')
    .addColumn('scope', 'text', required)
    .addColumn('schedule_id', 'text', required)
    .addColumn('planned_at_ms', 'double precision', required)
    .addColumn('body', 'text', required)
    .addPrimaryKeyConstraint('schedule_fires_key', ['scope', 'schedule_id', 'planned_at_ms'])
    .execute();
  await schema
    .createTable('webhook_bindings')
    .addColumn('route_key', 'text', key)
    .addColumn('scope', 'text', required)
    .addColumn('body', 'text', required)
    .execute();
  await schema.createTable('webhook_pins').addColumn('id', 'text', key).addColumn('body', 'text', required).execute();
  await schema
    .createTable('webhook_deliveries')
    .addColumn('command_id', 'text', key)
    .addColumn('run_id', 'text', required)
    .addColumn('digest', 'text')
    .addColumn('received_at_ms', 'double precision', required)
    .execute();
  await schema.createIndex('webhook_deliveries_by_age').on('webhook_deliveries').column('received_at_ms').execute();
}
