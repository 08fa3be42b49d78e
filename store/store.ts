import { Answers } from './answers.js';
import { openBackEnds, type StoreOptions } from './back-ends.js';
import { Backoffs } from './backoffs.js';
import type { Blobs } from './blobs.js';
import { BudgetHolds } from './budget-holds.js';
import { CallClaims } from './call-claims.js';
import { Cancellations } from './cancellations.js';
import { Catalog } from './catalog.js';
import { Census } from './census.js';
import { Changes } from './changes.js';
import { ContentArtifacts } from './content-artifacts.js';
import { Drafts } from './drafts.js';
import { Events } from './events.js';
import { Files } from './files.js';
import { Health } from './health.js';
import { Inventory } from './inventory.js';
import { Leases } from './leases.js';
import { Lifecycle } from './lifecycle.js';
import { keepLookout } from './lookout.js';
import { Memories } from './memories.js';
import { RateLimits } from './rate-limits.js';
import { Retention } from './retention.js';
import { ResultCache } from './result-cache.js';
import { Runs } from './runs.js';
import { Schedules } from './schedules.js';
import { Secrets } from './secrets.js';
import { Spending } from './spending.js';
import { Turns } from './turns.js';
import { UsageTallies } from './usage.js';
import { Waits } from './waits.js';
import { Webhooks } from './webhooks.js';

export interface Store {
  answers: Answers;
  backoffs: Backoffs;
  blobs: Blobs;
  budgetHolds: BudgetHolds;
  callClaims: CallClaims;
  cancellations: Cancellations;
  catalog: Catalog;
  census: Census;
  changes: Changes;
  contentArtifacts: ContentArtifacts;
  drafts: Drafts;
  events: Events;
  files: Files;
  health: Health;
  inventory: Inventory;
  leases: Leases;
  lifecycle: Lifecycle;
  memories: Memories;
  rateLimits: RateLimits;
  retention: Retention;
  resultCache: ResultCache;
  runs: Runs;
  schedules: Schedules;
  secrets: Secrets;
  spending: Spending;
  turns: Turns;
  usage: UsageTallies;
  waits: Waits;
  webhooks: Webhooks;
  /** The configured `secret_key`, or the generated one. */
  readKey(): Promise<string>;
  close(): Promise<void>;
}

export async function openStore(options: StoreOptions): Promise<Store> {
  const changes = new Changes();
  const { db, blobs, readKey, close } = await openBackEnds(options, changes);
  keepLookout(db, changes);
  return {
    answers: new Answers(db),
    backoffs: new Backoffs(db),
    blobs,
    budgetHolds: new BudgetHolds(db),
    callClaims: new CallClaims(db, blobs),
    cancellations: new Cancellations(db),
    catalog: new Catalog(db),
    census: new Census(db),
    changes,
    contentArtifacts: new ContentArtifacts(db),
    drafts: new Drafts(db),
    events: new Events(db, blobs, changes),
    files: new Files(db, blobs),
    health: new Health(db, blobs),
    inventory: new Inventory(db),
    leases: new Leases(db),
    lifecycle: new Lifecycle(db, blobs, changes),
    memories: new Memories(db),
    rateLimits: new RateLimits(db),
    retention: new Retention(db, blobs),
    resultCache: new ResultCache(db),
    runs: new Runs(db, blobs),
    schedules: new Schedules(db),
    secrets: new Secrets(db, readKey),
    spending: new Spending(db, changes),
    turns: new Turns(db, blobs),
    usage: new UsageTallies(db),
    waits: new Waits(db, blobs),
    webhooks: new Webhooks(db),
    readKey,
    close,
  };
}
