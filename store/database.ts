import { type Dialect, Kysely, Migrator } from 'kysely';
import * as calls from './migrations/calls.js';
import * as catalog from './migrations/catalog.js';
import * as events from './migrations/events.js';
import * as files from './migrations/files.js';
import * as runs from './migrations/runs.js';

// Queries are written once for SQLite and PostgreSQL. The latter's text cannot hold NUL, so users' text is kept as JSON.
export type Db = Kysely<runs.Tables & events.Tables & calls.Tables & catalog.Tables & files.Tables>;

const MIGRATIONS = {
  '001-runs': runs,
  '002-events': events,
  '003-calls': calls,
  '004-catalog': catalog,
  '005-files': files,
};

export async function openDatabase(dialect: Dialect): Promise<Db> {
  const db: Db = new Kysely({ dialect });
  const provider = { getMigrations: () => Promise.resolve(MIGRATIONS) };
  const { error } = await new Migrator({ db, provider, allowUnorderedMigrations: true }).migrateToLatest();
  if (error === undefined) return db;
  await db.destroy();
  throw error as Error;
}

const ROWS_PER_STATEMENT = 500;

/** Keeps a statement within the number of parameters that a database takes. */
export function* batches<T>(items: readonly T[], size = ROWS_PER_STATEMENT): Generator<T[]> {
  for (let from = 0; from < items.length; from += size) yield items.slice(from, from + size);
}
