import { setTimeout as sleep } from 'node:timers/promises';
import type { Dialect, PostgresPoolClient } from 'kysely';
import pg from 'pg';
import { messageOf, Refusal } from '../schemas/refusal.js';
import { kysely } from './kysely.js';
import { Outage } from './outage.js';

const POOL_SIZE = 10;
/** A restart that is over within this time only delays those who have yet to begin their work. */
const RECONNECT_MS = 5000;
const RECONNECT_PAUSE_MS = 100;
/** A lost connection, a standby, an idle transaction, a lack of disk, memory or connections, a restart, a failed read. */
const OUTAGE_CODES = /^(08|25006|25P03|53|57P0[1-3]|58030)/;
/** A machine that vanishes in a transaction would otherwise keep its run locked until TCP gives up, hours later. */
const BEGIN = "begin; set local idle_in_transaction_session_timeout = '60s'";

// Counts and sums are numbers, as they are in SQLite.
const types = new pg.TypeOverrides();
for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);
// PostgreSQL's text cannot hold NUL, so a noncharacter escapes it.
const escaped = (text: string) => text.replaceAll('\uffff', '\uffff1').replaceAll('\0', '\uffff0');
types.setTypeParser(pg.types.builtins.TEXT, (text) => text.replaceAll('\uffff0', '\0').replaceAll('\uffff1', '\uffff'));

/** Left to itself, `pg` reads `sslmode=require` as `verify-full`, and refuses the certificates of most hosted servers. */
function withLibpqSslModes(url: string): string {
  const isAsked = /[?&]sslmode=(require|verify-ca)(&|$)/.test(url) && !/[?&]uselibpqcompat=/.test(url);
  const lacksAuthority = url.includes('sslmode=verify-ca') && !url.includes('sslrootcert=');
  return isAsked && !lacksAuthority ? `${url}&uselibpqcompat=true` : url;
}

export const connectionSettings = (url: string): pg.ClientConfig => ({
  connectionString: withLibpqSslModes(url),
  fallback_application_name: 'fermata',
  connectionTimeoutMillis: 10_000,
  keepAlive: true,
  keepAliveInitialDelayMillis: 10_000,
  types,
});

const isOutage = (error: unknown) => !(error instanceof pg.DatabaseError) || OUTAGE_CODES.test(error.code ?? '');

// Node reports a name with several addresses as an AggregateError that has no message.
const reasonOf = (error: unknown) => messageOf(error instanceof AggregateError ? error.errors[0] : error);

const isFull = (error: unknown) => error instanceof pg.DatabaseError && error.code === '53100';

const asOutage = (error: unknown) =>
  isOutage(error) ? new Outage('The database', reasonOf(error), error, isFull(error)) : error;

const isTooLongToIndex = (error: unknown) => error instanceof pg.DatabaseError && error.code === '54000';
const nameTooLong = (cause: unknown) =>
  new Refusal('invalid', 'NAME_TOO_LONG', 'A name or id is too long for the database. Shorten it.', { cause });

/** A client reads its URL and certificates as it is made. In the pool, a fault there would pass for an outage. */
function checkSettings(url: string): void {
  try {
    new pg.Client(connectionSettings(url));
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'ERR_INVALID_URL') throw cause;
    throw new Error('the URL is not valid. In a password, write # as %23, / as %2F and ? as %3F.', { cause });
  }
}

export function postgresDialect(url: string): Dialect {
  checkSettings(url);
  const pool = new pg.Pool({ ...connectionSettings(url), max: POOL_SIZE });
  // A lost connection fails its next query, and the pool drops it. Unheard, the event would end the process.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));

  async function connect(): Promise<PostgresPoolClient> {
    for (const giveUpAtMs = Date.now() + RECONNECT_MS; ; await sleep(RECONNECT_PAUSE_MS)) {
      try {
        return borrowed(await pool.connect());
      } catch (error) {
        if (!isOutage(error) || pool.ending || Date.now() > giveUpAtMs) throw asOutage(error);
      }
    }
  }
  return new kysely.PostgresDialect({ pool: { connect, end: () => pool.end() } });
}

function borrowed(client: pg.PoolClient): PostgresPoolClient {
  let isLost = false;
  async function query(sql: string, parameters: readonly unknown[]) {
    const values = parameters.map((value) => (typeof value === 'string' ? escaped(value) : value));
    try {
      return await client.query(sql === 'begin' ? BEGIN : sql, values);
    } catch (error) {
      isLost ||= isOutage(error);
      // The server has rolled back by itself, and the error that led here is the one to report.
      if (isLost && sql === 'rollback') return { command: 'ROLLBACK', rows: [] };
      throw isTooLongToIndex(error) ? nameTooLong(error) : asOutage(error);
    }
  }
  // The other form of `query` takes a cursor, which the store never does.
  return { query: query as unknown as PostgresPoolClient['query'], release: () => client.release(isLost) };
}
