import type { Dialect, Kysely } from 'kysely';
import { kysely } from './kysely.js';
import * as agreements from './migrations/agreements.js';
import * as answers from './migrations/answers.js';
import * as backoffs from './migrations/backoffs.js';
import * as budgetHolds from './migrations/budget-holds.js';
import * as callClaims from './migrations/call-claims.js';
import * as calls from './migrations/calls.js';
import * as cancellations from './migrations/cancellations.js';
import * as catalog from './migrations/catalog.js';
import * as deactivations from './migrations/deactivations.js';
import * as downtime from './migrations/downtime.js';
import * as events from './migrations/events.js';
import * as files from './migrations/files.js';
import * as memories from './migrations/memories.js';
import * as resultCache from './migrations/result-cache.js';
import * as runs from './migrations/runs.js';
import * as triggers from './migrations/triggers.js';
import * as usage from './migrations/usage.js';

// Queries are written once for SQLite and PostgreSQL. Users' text is kept as JSON, which any database holds unchanged.
export type Db = Kysely<
  runs.Tables &
    events.Tables &
    calls.Tables &
    callClaims.Tables &
    cancellations.Tables &
    backoffs.Tables &
    budgetHolds.Tables &
    catalog.Tables &
    deactivations.Tables &
    downtime.Tables &
    files.Tables &
    memories.Tables &
    triggers.Tables &
    usage.Tables &
    resultCache.Tables &
    answers.Tables &
    agreements.Tables
>;

/** A released migration is never changed. */
const MIGRATIONS = {
  '001-runs': runs,
  '002-events': events,
  '003-calls': calls,
  '004-catalog': catalog,
  '005-files': files,
  '006-triggers': triggers,
  '007-result-cache': resultCache,
  '008-agreements': agreements,
  '009-deactivations': deactivations,
  '010-answers': answers,
  '011-usage': usage,
  '012-budget-holds': budgetHolds,
  '013-downtime': downtime,
  '014-backoffs': backoffs,
  '015-memories': memories,
  '016-cancellations': cancellations,
  '017-call-claims': callClaims,
};

export async function openDatabase(dialect: Dialect): Promise<Db> {
  const db: Db = new kysely.Kysely({ dialect });
  const provider = { getMigrations: () => Promise.resolve(MIGRATIONS) };
  const { error } = await new kysely.Migrator({ db, provider }).migrateToLatest();
  if (error === undefined) return db;
  await db.destroy();
  const isAhead = error instanceof Error && /previously executed migration .* is missing/.test(error.message);
  throw isAhead ? new Error('a later version of Fermata has upgraded it. Run that version.') : (error as Error);
}

const ROWS_PER_STATEMENT = 500;

/** Keeps a statement within the number of parameters that a database takes. */
export function* batches<T>(items: readonly T[], size = ROWS_PER_STATEMENT): Generator<T[]> {
  for (let from = 0; from < items.length; from += size) yield items.slice(from, from + size);
}
