import type { Kysely } from 'kysely';

export interface Tables {
  /** The files that each run was given. */
  file_holds: { file_id: string; run_id: string };
}

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema
    .createTable('file_holds')
    .addColumn('file_id', 'text')
    .addColumn('run_id', 'text')
    .addPrimaryKeyConstraint('file_holds_key', ['file_id', 'run_id'])
    .execute();
}
