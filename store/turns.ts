import { randomUUID } from 'node:crypto';
import type { Turn } from '../schemas/transcript.js';
import type { Blobs } from './blobs.js';
import type { Db } from './database.js';
import { fromColumn, toColumn } from './json-columns.js';

export class Turns {
  constructor(
    private readonly db: Db,
    private readonly blobs: Blobs,
  ) {}

  async add(runId: string, turn: Omit<Turn, 'id'>): Promise<string> {
    const id = randomUUID();
    const body = await toColumn(this.blobs, runId, turn);
    await this.db.insertInto('turns').values({ id, run_id: runId, body }).execute();
    return id;
  }

  /** Newest first. In a fork the chain leads on into the turns of the source run. */
  async *backwardsFrom(latestId: string): AsyncGenerator<Turn> {
    for (let id: string | undefined = latestId; id !== undefined;) {
      const row = await this.db.selectFrom('turns').selectAll().where('id', '=', id).executeTakeFirstOrThrow();
      const turn: Turn = { ...(await fromColumn<Omit<Turn, 'id'>>(this.blobs, row.run_id, row.body)), id };
      yield turn;
      id = turn.previousId;
    }
  }
}
