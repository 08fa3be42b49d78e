import type { RunIdentity } from '../schemas/run.js';
import type { Db } from './database.js';

const workflowColumn = (name: string) => JSON.stringify(name.trim().toLowerCase());

/** Which run last gave the result for each key. */
export class ResultCache {
  constructor(private readonly db: Db) {}

  async find(key: string, ttlMs: number): Promise<string | undefined> {
    const fresh = this.db.selectFrom('result_cache').where('stored_at_ms', '>', Date.now() - ttlMs);
    return (await fresh.select('run_id').where('key', '=', key).executeTakeFirst())?.run_id;
  }

  async put(key: string, { scope, workflow, source, runId }: RunIdentity, ttlMs: number): Promise<void> {
    const latest = { run_id: runId, stored_at_ms: Date.now() };
    await this.db
      .deleteFrom('result_cache')
      .where('stored_at_ms', '<=', Date.now() - ttlMs)
      .execute();
    await this.db
      .insertInto('result_cache')
      .values({ key, scope, workflow: workflowColumn(source?.name ?? workflow), ...latest })
      .onConflict((conflict) => conflict.column('key').doUpdateSet(latest))
      .execute();
  }

  /** Gives how many results were forgotten. */
  async clear(scope: string, workflow?: string): Promise<number> {
    let query = this.db.deleteFrom('result_cache').where('scope', '=', scope);
    if (workflow !== undefined) query = query.where('workflow', '=', workflowColumn(workflow));
    return Number((await query.executeTakeFirstOrThrow()).numDeletedRows);
  }
}
