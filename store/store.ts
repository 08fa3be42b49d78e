import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf, Refusal } from '../schemas/refusal.js';
import { type Blobs, folderBlobs } from './blobs.js';
import { Catalog } from './catalog.js';
import { Changes } from './changes.js';
import { ContentArtifacts } from './content-artifacts.js';
import { type Db, openDatabase } from './database.js';
import { Events } from './events.js';
import { Files } from './files.js';
import { Leases } from './leases.js';
import { Lifecycle } from './lifecycle.js';
import { RateLimits } from './rate-limits.js';
import { Runs } from './runs.js';
import { generatedKey, Secrets } from './secrets.js';
import { Spending } from './spending.js';
import { sqliteDialect } from './sqlite.js';
import { Turns } from './turns.js';
import { Waits } from './waits.js';

export interface Store {
  blobs: Blobs;
  catalog: Catalog;
  changes: Changes;
  contentArtifacts: ContentArtifacts;
  events: Events;
  files: Files;
  leases: Leases;
  lifecycle: Lifecycle;
  rateLimits: RateLimits;
  runs: Runs;
  secrets: Secrets;
  spending: Spending;
  turns: Turns;
  waits: Waits;
  close(): Promise<void>;
}

interface StoreOptions {
  dataDir: string;
  /** The path of a SQLite file. */
  database?: string;
  /** The path of a folder. */
  blobs?: string;
  secretKey?: string;
}

export async function openStore({ dataDir, secretKey, ...places }: StoreOptions): Promise<Store> {
  const db = await openFile(dataDir, places.database ?? join(dataDir, 'fermata.db'));
  const blobs = folderBlobs(places.blobs ?? join(dataDir, 'blobs'));
  const changes = new Changes();
  return {
    blobs,
    catalog: new Catalog(db),
    changes,
    contentArtifacts: new ContentArtifacts(db),
    events: new Events(db, blobs, changes),
    files: new Files(db, blobs),
    leases: new Leases(db),
    lifecycle: new Lifecycle(db, blobs, changes),
    rateLimits: new RateLimits(db),
    runs: new Runs(db, blobs),
    secrets: new Secrets(db, async () => (secretKey ??= await generatedKey(join(dataDir, 'secret.key')))),
    spending: new Spending(db),
    turns: new Turns(db, blobs),
    waits: new Waits(db, blobs),
    close: () => db.destroy(),
  };
}

async function openFile(dataDir: string, path: string): Promise<Db> {
  try {
    for (const folder of [dataDir, dirname(path)]) await mkdir(folder, { recursive: true });
    return await openDatabase(sqliteDialect(path));
  } catch (cause) {
    throw new Refusal('invalid', 'STORE_UNUSABLE', `Cannot open the database ${path}: ${messageOf(cause)}`, { cause });
  }
}
