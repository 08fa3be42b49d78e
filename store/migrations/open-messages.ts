import type { Kysely } from 'kysely';

export interface Tables {
  /** The message that a step's attempt has begun and not ended. */
  open_messages: { run_id: string; execution_id: string; message_id: string };
}

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema
    .createTable('open_messages')
    .addColumn('run_id', 'text')
    .addColumn('execution_id', 'text')
    .addColumn('message_id', 'text', (column) => column.notNull())
    .addPrimaryKeyConstraint('open_messages_key', ['run_id', 'execution_id'])
    .execute();
}
