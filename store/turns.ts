import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Turn } from '../schemas/transcript.js';
import type { Blobs } from './blobs.js';
import type { Db } from './database.js';
import { fromColumn, toColumn } from './json-columns.js';

const CACHED_CHARACTERS = 16 * 1024 * 1024;

export class Turns {
  /** Each turn of an agent reads all those before it, which on a server would be a round trip or two for each. */
  private readonly recent = new LRUCache<string, string>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: (json) => json.length,
  });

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
      const turn: Turn = await this.read(id);
      yield turn;
      id = turn.previousId;
    }
  }

  private async read(id: string): Promise<Turn> {
    const cached = this.recent.get(id);
    if (cached !== undefined) return JSON.parse(cached) as Turn;
    const row = await this.db.selectFrom('turns').selectAll().where('id', '=', id).executeTakeFirstOrThrow();
    const turn = { ...(await fromColumn<Omit<Turn, 'id'>>(this.blobs, row.run_id, row.body)), id };
    this.recent.set(id, JSON.stringify(turn));
    return turn;
  }
}
