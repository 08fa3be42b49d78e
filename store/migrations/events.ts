import type { Kysely } from 'kysely';

export interface Tables {
  events: { run_id: string; id: number; key: string; at_ms: number; body: string };
  /** A pending wait has a row for its own run and for each ancestor. */
  waits: { shown_in: string; run_id: string; wait_id: string; event_id: number; answered: 0 | 1 };
  released_values: { run_id: string; value_id: number };
  /** The message that a step's attempt has begun and not ended. */
  open_messages: { run_id: string; execution_id: string; message_id: string };
}

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema
    .createTable('events')
    .addColumn('run_id', 'text')
    .addColumn('id', 'integer')
    .addColumn('key', 'text', (column) => column.notNull())
    .addColumn('at_ms', 'double precision', (column) => column.notNull())
    .addColumn('body', 'text', (column) => column.notNull())
    .addPrimaryKeyConstraint('events_key', ['run_id', 'id'])
    .addUniqueConstraint('events_once', ['run_id', 'key'])
    .execute();
  await schema
    .createTable('waits')
    .addColumn('run_id', 'text')
    .addColumn('wait_id', 'text')
    .addColumn('shown_in', 'text')
    .addColumn('event_id', 'integer', (column) => column.notNull())
    .addColumn('answered', 'integer', (column) => column.notNull())
    .addPrimaryKeyConstraint('waits_key', ['run_id', 'wait_id', 'shown_in'])
    .execute();
  await schema.createIndex('waits_by_viewer').on('waits').column('shown_in').execute();
  await schema
    .createTable('released_values')
    .addColumn('run_id', 'text')
    .addColumn('value_id', 'integer')
    .addPrimaryKeyConstraint('released_values_key', ['run_id', 'value_id'])
    .execute();
  await schema
    .createTable('open_messages')
    .addColumn('run_id', 'text')
    .addColumn('execution_id', 'text')
    .addColumn('message_id', 'text', (column) => column.notNull())
    .addPrimaryKeyConstraint('open_messages_key', ['run_id', 'execution_id'])
    .execute();
}
