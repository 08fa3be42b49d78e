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
}
