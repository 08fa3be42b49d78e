import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'libsql';

const RETRY_MS = 20;

const STATEMENTS = {
  shared: 'BEGIN; SELECT count(*) FROM sqlite_master',
  exclusive: 'PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE',
};

type LockMode = keyof typeof STATEMENTS;
type Release = () => void;

/**
 * Takes a lock between processes, unless it is held. It is a transaction on an empty SQLite file, because
 * the operating system ends that with its process: a killed holder leaves nothing stale.
 */
export function tryLock(path: string, mode: LockMode): Release | undefined {
  const database = new Database(path, { timeout: 0 });
  try {
    database.exec(STATEMENTS[mode]);
  } catch (error) {
    database.close();
    if (error instanceof Error && 'code' in error && error.code === 'SQLITE_BUSY') return undefined;
    throw error;
  }
  return () => {
    database.exec('ROLLBACK');
    database.close();
  };
}

export async function lock(path: string, mode: LockMode): Promise<Release> {
  for (;;) {
    const release = tryLock(path, mode);
    if (release) return release;
    await sleep(RETRY_MS);
  }
}

export async function withLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  const release = await lock(path, 'exclusive');
  try {
    return await work();
  } finally {
    release();
  }
}
