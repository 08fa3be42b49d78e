import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import { openStore } from '../../store/store.js';
import { built, scratch } from '../support/temporal.js';
import { describeStore } from './contract.js';

const filesIn = (dir: string) =>
  readdirSync(dir, { recursive: true })
    .map((name) => join(dir, name))
    .filter((path) => statSync(path).isFile());

describeStore('SQLite and a folder', () => {
  const [dataDir, blobs] = [scratch(), scratch()];
  // Closing any descriptor of a SQLite file drops this process's locks on it, so another process reads it.
  const cat = (paths) => promisify(execFile)('cat', paths, { encoding: 'buffer', maxBuffer: Infinity });
  return {
    open: () => openStore({ dataDir, blobs }),
    dump: async () => (await cat([...filesIn(dataDir), ...filesIn(blobs)])).stdout,
    blobBytes: async () => filesIn(blobs).reduce((sum, path) => sum + readFileSync(path).length, 0),
  };
});

test('processes that open a new data folder together all migrate, write and share one key', async () => {
  await built();
  const dataDir = scratch();
  const script = `
    const { openStore } = await import(${JSON.stringify(new URL('../../dist/store/store.js', import.meta.url))});
    const store = await openStore({ dataDir: process.argv[1] });
    await store.secrets.put('run', 'secret');
    for (let n = 0; n < 100; n++) await store.leases.nextGeneration('lease');
    await store.close();`;
  const inProcess = () => promisify(execFile)(process.execPath, ['--input-type=module', '-e', script, dataDir]);
  await Promise.all(Array.from({ length: 4 }, inProcess));

  const store = await openStore({ dataDir });
  expect(await store.leases.nextGeneration('lease')).toBe(401);
  expect([...(await store.secrets.ofRuns(['run'])).values()]).toEqual(Array(4).fill('secret'));
  expect(statSync(join(dataDir, 'secret.key')).mode & 0o777).toBe(0o600);
  await store.close();
});

test('a file that is no database is refused by name', async () => {
  const dataDir = scratch({ 'fermata.db': 'not a database '.repeat(100) });
  await expect(openStore({ dataDir })).rejects.toThrow(/Cannot open the database .*fermata\.db: .*not a database/);
});
