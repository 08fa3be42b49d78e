import type { Kysely } from 'kysely';
import type { EntryStatus } from '../../schemas/catalog.js';

export interface Tables {
  /** One row. Ids are never given twice, and writing it makes saves take turns. */
  workflow_ids: { id: number; last: number };
  workflows: {
    id: number;
    scope: string;
    world: string;
    name: string;
    status: EntryStatus;
    /** What a list needs of the current revision. */
    outline: string;
    revision_id: string;
    created_at_ms: number;
    updated_at_ms: number;
  };
  workflow_revisions: {
    entry_id: number;
    id: string;
    number: number;
    author: string;
    body: string;
    created_at_ms: number;
  };
  workflow_drafts: { id: string; scope: string; receipt: string; yaml: string };
}

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema
    .createTable('workflow_ids')
    .addColumn('id', 'integer', (column) => column.primaryKey())
    .addColumn('last', 'integer', (column) => column.notNull())
    .execute();
  await schema
    .createTable('workflows')
    .addColumn('id', 'integer', (column) => column.primaryKey())
    .addColumn('scope', 'text', (column) => column.notNull())
    .addColumn('world', 'text', (column) => column.notNull())
    .addColumn('name', 'text', (column) => column.notNull())
    .addColumn('status', 'text', (column) => column.notNull())
    .addColumn('outline', 'text', (column) => column.notNull())
    .addColumn('revision_id', 'text', (column) => column.notNull())
    .addColumn('created_at_ms', 'double precision', (column) => column.notNull())
    .addColumn('updated_at_ms', 'double precision', (column) => column.notNull())
    .addUniqueConstraint('workflows_name', ['scope', 'world', 'name'])
    .execute();
  await schema
    .createTable('workflow_revisions')
    .addColumn('entry_id', 'integer')
    .addColumn('id', 'text')
    .addColumn('number', 'integer', (column) => column.notNull())
    .addColumn('author', 'text', (column) => column.notNull())
    .addColumn('body', 'text', (column) => column.notNull())
    .addColumn('created_at_ms', 'double precision', (column) => column.notNull())
    .addPrimaryKeyConstraint('workflow_revisions_key', ['entry_id', 'id'])
    .execute();
  await schema
    .createTable('workflow_drafts')
    .addColumn('id', 'text', (column) => column.notNull())
    .addColumn('scope', 'text', (column) => column.notNull())
    .addColumn('receipt', 'text', (column) => column.notNull())
    .addColumn('yaml', 'text', (column) => column.notNull())
    .addPrimaryKeyConstraint('workflow_drafts_key', ['scope', 'id'])
    .execute();
}
