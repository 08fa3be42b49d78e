import type { Kysely } from 'kysely';

export interface Tables {
  workflow_drafts: { id: string; scope: string; receipt: string; yaml: string };
}

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema
    .createTable('workflow_drafts')
    .addColumn('id', 'text', (column) => column.notNull())
    .addColumn('scope', 'text', (column) => column.notNull())
    .addColumn('receipt', 'text', (column) => column.notNull())
    .addColumn('yaml', 'text', (column) => column.notNull())
    .addPrimaryKeyConstraint('workflow_drafts_key', ['scope', 'id'])
    .execute();
}
