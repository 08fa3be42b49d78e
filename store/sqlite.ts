import { setTimeout as sleep } from 'node:timers/promises';
import type { CompiledQuery, DatabaseConnection, Dialect, Driver, QueryResult } from 'kysely';
import Database from 'libsql';
import { messageOf } from '../schemas/refusal.js';
import { kysely } from './kysely.js';
import { Outage } from './outage.js';

const { SelectQueryNode, SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler } = kysely;

// SQLite's own wait blocks the thread, and with it every heartbeat, so it is short and repeated.
const BUSY_TIMEOUT_MS = 20;
const LONGEST_BUSY_MS = 30_000;
const MOST_STATEMENTS = 200;
const FULL = /^SQLITE_(FULL|IOERR_WRITE|IOERR_SHMSIZE)/;
const OUTAGE = /^SQLITE_(BUSY|CANTOPEN|FULL|IOERR|NOMEM|READONLY)/;

/** Kysely's own dialect begins transactions without the write lock, which fails at once if another process writes. */
export function sqliteDialect(path: string): Dialect {
  return {
    createDriver: () => new SqliteFile(path),
    createAdapter: () => new TransactionalAdapter(),
    createIntrospector: (db) => new SqliteIntrospector(db),
    createQueryCompiler: () => new SqliteQueryCompiler(),
  };
}

/** Migrations run in one transaction, so processes that start together take turns. */
class TransactionalAdapter extends SqliteAdapter {
  override get supportsTransactionalDdl() {
    return true;
  }
}

class SqliteFile implements Driver, DatabaseConnection {
  private readonly file: Database.Database;
  private readonly statements = new Map<string, { statement: Database.Statement; givesRows: boolean }>();
  private queue = Promise.resolve();
  private release = () => {};

  constructor(path: string) {
    this.file = new Database(path);
    this.file.exec(`pragma busy_timeout = ${BUSY_TIMEOUT_MS}`);
  }

  init() {
    return whenFree(() => void this.file.exec('pragma journal_mode = wal; pragma synchronous = normal'));
  }

  async acquireConnection() {
    const earlier = this.queue;
    let release = () => {};
    this.queue = new Promise((resolve) => (release = resolve));
    await earlier;
    this.release = release;
    return this;
  }

  releaseConnection() {
    return Promise.resolve(this.release());
  }

  beginTransaction() {
    return whenFree(() => void this.file.exec('begin immediate'));
  }

  commitTransaction() {
    return whenFree(() => void this.file.exec('commit'));
  }

  rollbackTransaction() {
    return whenFree(() => void (this.file.inTransaction && this.file.exec('rollback')));
  }

  async executeQuery<R>(query: CompiledQuery): Promise<QueryResult<R>> {
    if (this.file.inTransaction || SelectQueryNode.is(query.query)) return whenFree(() => this.run<R>(query));
    // libsql leaves a write that met a lock in progress, which blocks later commits. So take the lock first.
    await this.beginTransaction();
    try {
      const result = await whenFree(() => this.run<R>(query));
      await this.commitTransaction();
      return result;
    } catch (error) {
      await this.rollbackTransaction();
      throw error;
    }
  }

  streamQuery(): never {
    throw new Error('The store reads in pages, not streams.');
  }

  async destroy() {
    await this.acquireConnection();
    this.statements.clear();
    this.file.close();
    this.release();
  }

  private run<R>({ sql, parameters }: CompiledQuery): QueryResult<R> {
    const { statement, givesRows } = this.statements.get(sql) ?? this.prepare(sql);
    if (givesRows) return { rows: statement.all(parameters) as R[] };
    return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
  }

  private prepare(sql: string) {
    if (this.statements.size >= MOST_STATEMENTS) this.statements.clear();
    const statement = this.file.prepare(sql);
    const prepared = { statement, givesRows: statement.reader };
    this.statements.set(sql, prepared);
    return prepared;
  }
}

async function whenFree<T>(action: () => T): Promise<T> {
  const giveUpAtMs = Date.now() + LONGEST_BUSY_MS;
  for (;;) {
    try {
      return action();
    } catch (error) {
      const { code = '' } = error as { code?: string };
      if (!OUTAGE.test(code)) throw error;
      if (!code.startsWith('SQLITE_BUSY') || Date.now() > giveUpAtMs)
        throw new Outage('The database', messageOf(error), error, FULL.test(code));
      await sleep(Math.random() * BUSY_TIMEOUT_MS);
    }
  }
}
