import { type Entry, toEntry } from './catalog-entry.js';
import type { Db } from './database.js';

/** What could still run, in every scope. */
export class Inventory {
  constructor(private readonly db: Db) {}

  async activeEntries(): Promise<Entry[]> {
    return (await this.db.selectFrom('workflows').selectAll().where('status', '=', 'active').execute()).map(toEntry);
  }

  async unfinishedRunIds(): Promise<string[]> {
    const rows = await this.db.selectFrom('runs').select('id').where('status', '=', 'running').execute();
    return rows.map(({ id }) => id);
  }
}
