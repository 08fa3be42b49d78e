import type { Kysely } from 'kysely';

interface Address {
  scope: string;
  world: string;
  name: string;
}

export interface Tables {
  workflow_revisions: Address & { id: string; body: string; created_at_ms: number };
  workflows: Address & { revision_id: string };
}

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  const addressed = (table: keyof Tables) =>
    schema
      .createTable(table)
      .addColumn('scope', 'text', (column) => column.notNull())
      .addColumn('world', 'text', (column) => column.notNull())
      .addColumn('name', 'text', (column) => column.notNull());
  await addressed('workflow_revisions')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('body', 'text', (column) => column.notNull())
    .addColumn('created_at_ms', 'double precision', (column) => column.notNull())
    .execute();
  await addressed('workflows')
    .addColumn('revision_id', 'text', (column) => column.notNull())
    .addPrimaryKeyConstraint('workflows_key', ['scope', 'world', 'name'])
    .execute();
}
