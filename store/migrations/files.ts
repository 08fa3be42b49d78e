import type { Kysely } from 'kysely';

export interface Tables {
  files: {
    id: string;
    scope: string;
    run_id: string | null;
    /** Null until the bytes are written. */
    descriptor: string | null;
    expires_at_ms: number;
  };
  content_artifacts: {
    id: string;
    scope: string;
    body: string;
    current_revision: number;
    last_revision: number;
    created_at_ms: number;
  };
  content_revisions: { artifact_id: string; number: number; body: string; content: string | null };
  /** The files that each run was given. */
  file_holds: { file_id: string; run_id: string };
}

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema
    .createTable('files')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('scope', 'text', (column) => column.notNull())
    .addColumn('run_id', 'text')
    .addColumn('descriptor', 'text')
    .addColumn('expires_at_ms', 'double precision', (column) => column.notNull())
    .execute();
  await schema.createIndex('files_by_expiry').on('files').column('expires_at_ms').execute();
  await schema.createIndex('files_by_run').on('files').column('run_id').execute();
  await schema
    .createTable('content_artifacts')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('scope', 'text', (column) => column.notNull())
    .addColumn('body', 'text', (column) => column.notNull())
    .addColumn('current_revision', 'integer', (column) => column.notNull())
    .addColumn('last_revision', 'integer', (column) => column.notNull())
    .addColumn('created_at_ms', 'double precision', (column) => column.notNull())
    .execute();
  await schema.createIndex('content_artifacts_by_scope').on('content_artifacts').columns(['scope', 'id']).execute();
  await schema
    .createTable('content_revisions')
    .addColumn('artifact_id', 'text')
    .addColumn('number', 'integer')
    .addColumn('body', 'text', (column) => column.notNull())
    .addColumn('content', 'text')
    .addPrimaryKeyConstraint('content_revisions_key', ['artifact_id', 'number'])
    .execute();
  await schema
    .createTable('file_holds')
    .addColumn('file_id', 'text')
    .addColumn('run_id', 'text')
    .addPrimaryKeyConstraint('file_holds_key', ['file_id', 'run_id'])
    .execute();
}
