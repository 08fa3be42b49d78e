import { setTimeout as sleep } from 'node:timers/promises';
import type { NewEvent, RunEvent, RunEventBody } from '../schemas/events.js';
import { readJson } from '../schemas/exact-json.js';
import type { Content } from '../schemas/values.js';
import { type Append, appendTo, UNDELIVERED } from './append.js';
import type { Blobs } from './blobs.js';
import type { Changes } from './changes.js';
import type { Db } from './database.js';
import { filledIn, fromColumn, LOST_VALUE, prepareColumns, readTextOrLost } from './json-columns.js';
import { concealReleased, hasReleased } from './released-values.js';
import { lineOf } from './run-record.js';
import { outageBehind } from './outage.js';

/** The more runs shared a write, the longer the next one gathers, which bounds the queries a second. */
const [GATHERING_MS_PER_RUN, LONGEST_GATHERING_MS] = [25, 250];
/** A reader that stalls holds its page, so pages are sized to about this by the events last read. */
const CHARACTERS_PER_PAGE = 256 * 1024;
const [FIRST_PAGE, LARGEST_PAGE] = [50, 250];
/** Concealing a released value takes the start and the end of its step together. */
const CONCEALED_PAGE = 1000;
/** PostgreSQL refuses to compare an integer column with more. */
const LARGEST_ID = 2 ** 31 - 1;

export const valueOf = ({ text, json }: Content): unknown => (json ? readJson(text) : text);

type Undelivered = Extract<RunEventBody, { type: 'notification.failed' }>;

export class Events {
  private gathering?: { byRun: Map<string, NewEvent[]>; written: Promise<boolean> };
  private rested: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly db: Db,
    private readonly blobs: Blobs,
    private readonly changes: Changes,
  ) {}

  /** Keeps the first event of each key, and says whether it took any. A run that has ended takes no more. */
  async append(runId: string, events: NewEvent[]): Promise<boolean> {
    return events.length > 0 && (await this.appendAll(new Map([[runId, events]]))) > 0;
  }

  /** For the many small writes of models that stream: those of all runs are gathered, and share a transaction. */
  async appendSoon(runId: string, events: NewEvent[]): Promise<void> {
    const gathering = (this.gathering ??= this.gather());
    gathering.byRun.set(runId, (gathering.byRun.get(runId) ?? []).concat(events));
    // One run's fault undoes the transaction for all. Alone, only that run meets it again.
    if (!(await gathering.written)) await this.append(runId, events);
  }

  private gather() {
    const byRun = new Map<string, NewEvent[]>();
    const written = this.rested.then(async () => {
      this.gathering = undefined;
      try {
        await this.appendAll(byRun);
        return true;
      } catch (error) {
        if (outageBehind(error)) throw error;
        return false;
      }
    });
    const rest = () => sleep(Math.min(GATHERING_MS_PER_RUN * byRun.size, LONGEST_GATHERING_MS));
    this.rested = written.then(rest, rest);
    return { byRun, written };
  }

  /** Gives the number of runs that took their events. */
  private async appendAll(byRun: Map<string, NewEvent[]>): Promise<number> {
    // In one order for all writers, or two could each hold a row that the other wants.
    const appends: Append[] = [];
    for (const [runId, events] of [...byRun].sort(([a], [b]) => (a < b ? -1 : 1)))
      appends.push({ runId, events, toColumn: await prepareColumns(this.blobs, runId, events) });
    const appended = await this.db.transaction().execute(async (db) => {
      const taken = [];
      for (const append of appends) taken.push(await appendTo(db, append));
      return taken.filter((each) => each !== undefined);
    });
    for (const { run, stored } of appended) {
      this.changes.announce(lineOf(run));
      this.changes.emit('recorded', run, stored);
    }
    return appended.length;
  }

  /** Some of the notices that could not be delivered. They are kept apart too, so that a view need not read every event. */
  async undelivered(runId: string, limit: number): Promise<Undelivered[]> {
    const notices = this.db.selectFrom('run_documents').select('body').where('run_id', '=', runId);
    const rows = await notices.where('name', 'like', `${UNDELIVERED}%`).orderBy('name').limit(limit).execute();
    return Promise.all(rows.map(({ body }) => fromColumn<Undelivered>(this.blobs, runId, body)));
  }

  /** The events stored so far, without the values that the run has released. */
  async *read(runId: string, afterId = 0): AsyncGenerator<RunEvent> {
    const fill = this.filler(runId);
    for await (const outline of this.outlines(runId, afterId)) yield await fill(outline);
  }

  /** The same without reading any blob, for a reader that needs no values: a long text is only a mark. */
  async *outlines(runId: string, afterId = 0): AsyncGenerator<RunEvent> {
    for (let limit = FIRST_PAGE; ;) {
      const conceals = await hasReleased(this.db, runId);
      if (conceals) limit = CONCEALED_PAGE;
      const later = this.rowsOf(runId).where('id', '>', Math.min(afterId, LARGEST_ID));
      const { events, characters } = await this.parsed(runId, await later.limit(limit).execute(), conceals);
      yield* events;
      if (events.length < limit) return;
      afterId += limit;
      limit = Math.min(Math.ceil((limit * CHARACTERS_PER_PAGE) / characters), LARGEST_PAGE);
    }
  }

  /** The outlines of these few events, by id. */
  async pick(runId: string, ids: number[]): Promise<Map<number, RunEvent>> {
    const { events } = await this.parsed(runId, await this.rowsOf(runId).where('id', 'in', ids).execute(), true);
    return new Map(events.map((event) => [event.id, event]));
  }

  /** Turns outlines into events. One step's output is the next one's input, so the last event's texts are kept. */
  filler(runId: string): <E extends RunEvent>(outline: E) => Promise<E> {
    let texts = new Map<string, Promise<string>>();
    return async (outline) => {
      const earlier = texts;
      texts = new Map();
      const event = await filledIn(outline, (hash) => {
        const text = earlier.get(hash) ?? readTextOrLost(this.blobs, runId, hash);
        texts.set(hash, text);
        return text;
      });
      if (!('status' in event)) return event;
      const output = event.output as Content;
      return { ...event, output: output.text === LOST_VALUE ? LOST_VALUE : valueOf(output) };
    };
  }

  private rowsOf(runId: string) {
    return this.db.selectFrom('events').select(['id', 'at_ms', 'body']).where('run_id', '=', runId).orderBy('id');
  }

  private async parsed(runId: string, rows: { id: number; at_ms: number; body: string }[], conceals: boolean) {
    const events = rows.map(({ id, at_ms, body }): RunEvent => {
      return Object.assign(JSON.parse(body) as RunEventBody, { id, runId, at: new Date(at_ms).toISOString() });
    });
    if (conceals) await concealReleased(this.db, runId, events);
    return { events, characters: rows.reduce((sum, { body }) => sum + body.length, 0) };
  }
}
