import type { NewEvent } from '../schemas/events.js';
import type { FinalState, RunOutcome } from '../schemas/run.js';
import { appendTo } from './append.js';
import type { Blobs } from './blobs.js';
import type { Changes } from './changes.js';
import { batches, type Db } from './database.js';
import { prepareColumns } from './json-columns.js';
import type { Phase } from './migrations/runs.js';
import { type RunDocuments, writeDocuments } from './run-documents.js';
import { lineOf, type RunRecord, toRecord } from './run-record.js';

/** An ending is written once, so a blob saves no copies, and pays for its own write only when large. */
const SHORTEST_ENDING_IN_BLOB = 64 * 1024;

export interface WholeRun {
  events: NewEvent[];
  outcome: RunOutcome;
  final?: FinalState;
  storedWholeBy: string;
}

/** Moves runs from phase to phase. Each move names the state it leaves, so of several processes only one makes it. */
export class Lifecycle {
  constructor(
    private readonly db: Db,
    private readonly blobs: Blobs,
    private readonly changes: Changes,
  ) {}

  /** Asked before every call of a run, so it reads no more than this. */
  progressOf(runId: string): Promise<Pick<RunRecord, 'phase' | 'lastEventId'> | undefined> {
    return this.db
      .selectFrom('runs')
      .select(['phase', 'last_event_id as lastEventId'])
      .where('id', '=', runId)
      .executeTakeFirst();
  }

  async confirmStart(runId: string): Promise<void> {
    await this.move(runId, 'started').where('phase', '=', 'starting').execute();
  }

  /** Takes back a start, unless the run has shown signs of life. */
  async withdraw(runId: string): Promise<boolean> {
    const { numUpdatedRows } = await this.move(runId, 'withdrawn')
      .set({ request_key: null })
      .where((run) => run.and({ phase: 'starting', last_event_id: 0 }))
      .executeTakeFirstOrThrow();
    return numUpdatedRows > 0;
  }

  async forgetWithdrawn(runId: string): Promise<void> {
    const forgotten = await this.db.transaction().execute(async (db) => {
      const withdrawn = db.deleteFrom('runs').where((run) => run.and({ id: runId, phase: 'withdrawn' }));
      const row = await withdrawn.returning('id').executeTakeFirst();
      if (row) await db.deleteFrom('run_documents').where('run_id', '=', runId).execute();
      return row;
    });
    if (forgotten) await this.blobs.removeRun(runId);
  }

  /** Ends `run` with its terminal event, unless it has ended or been reopened since it was read. */
  async finish(run: RunRecord, outcome: RunOutcome, final?: FinalState): Promise<void> {
    const end = await this.prepareEnd(run, outcome, { final });
    const ended = await this.db.transaction().execute(end);
    this.changes.announce(lineOf(run));
    if (ended) this.changes.emit('ended', ended);
  }

  /** Stores all of a run at once, if it has stored nothing so far, and gives it as it has ended. */
  async storeWhole(run: RunRecord, { events, outcome, ...documents }: WholeRun): Promise<RunRecord | undefined> {
    const { runId } = run;
    const toColumn = await prepareColumns(this.blobs, runId, events);
    const end = await this.prepareEnd(run, outcome, documents);
    const { stored, ended } = await this.db.transaction().execute(async (db) => {
      const appended = await appendTo(db, { runId, events, toColumn, mustBeFirst: true });
      return { stored: appended?.stored ?? [], ended: appended && (await end(db)) };
    });
    if (!ended) return undefined;
    this.changes.announce(lineOf(run));
    this.changes.emit('recorded', run, stored);
    this.changes.emit('ended', ended);
    return ended;
  }

  /** Writes the blobs, and gives what is left for a transaction to do. */
  private async prepareEnd({ runId, reopenedAfter }: RunRecord, outcome: RunOutcome, documents: Partial<RunDocuments>) {
    const { status, sagaStatus, output, ...ending } = outcome;
    const toColumn = await prepareColumns(this.blobs, runId, [outcome, documents], SHORTEST_ENDING_IN_BLOB);
    return async (db: Db): Promise<RunRecord | undefined> => {
      const atMs = Date.now();
      const ended = await this.move(runId, 'closing', db)
        .set({ status, saga_status: sagaStatus, ending: JSON.stringify(ending), finished_at_ms: atMs })
        .set((row) => ({ last_event_id: row('last_event_id', '+', 1) }))
        .where('phase', 'in', ['starting', 'started'])
        .where('reopened_after', reopenedAfter === undefined ? 'is' : '=', reopenedAfter ?? null)
        .returningAll()
        .executeTakeFirst();
      if (!ended) return undefined;
      const id = ended.last_event_id;
      const body = toColumn({ type: `run.${status}`, ...outcome });
      await db
        .insertInto('events')
        .values({ run_id: runId, id, key: `end ${id}`, at_ms: atMs, body })
        .execute();
      await writeDocuments(db, runId, { output, ...documents }, toColumn);
      await db.deleteFrom('waits').where('run_id', '=', runId).execute();
      await db.deleteFrom('call_claims').where('run_id', '=', runId).execute();
      // The undo steps of a dead letter will need its secrets when the rollback is resumed.
      if (!ending.deadLetter) await db.deleteFrom('secrets').where('run_id', '=', runId).execute();
      return toRecord(ended);
    };
  }

  async confirmClose(runId: string): Promise<void> {
    await this.move(runId, 'closed').where('phase', '=', 'closing').execute();
  }

  /** Opens a dead letter for another Temporal execution, unless it has been forked, or opened since `run` was read. */
  reopen({ runId, lastEventId }: RunRecord, endedExecution: string): Promise<RunRecord | undefined> {
    return this.db.transaction().execute(async (db) => {
      // A fork is made under this lock too, so of the two only one sees no sign of the other.
      await db.updateTable('runs').set({ checked_at_ms: Date.now() }).where('id', '=', runId).execute();
      const forks = db.selectFrom('runs').select('id').where('source_id', '=', runId).where('phase', '!=', 'withdrawn');
      if (await forks.executeTakeFirst()) return undefined;
      const row = await this.move(runId, 'starting', db)
        .set({ status: 'running', saga_status: 'COMPENSATING', ending: null, finished_at_ms: null })
        .set({ reopened_after: endedExecution })
        .where((row) => row.and({ phase: 'closed', saga_status: 'COMPENSATION_DEAD_LETTER' }))
        .where('last_event_id', '=', lastEventId)
        .returningAll()
        .executeTakeFirst();
      if (!row) return undefined;
      // Readers stop at a terminal event, so the one that no longer ends the run gives way.
      const body = JSON.stringify({ type: 'saga.changed', sagaStatus: 'COMPENSATION_DEAD_LETTER' });
      await db
        .updateTable('events')
        .set({ body })
        .where((event) => event.and({ run_id: runId, id: lastEventId }))
        .execute();
      return toRecord(row);
    });
  }

  /** Takes the runs that nobody has attended to for `idleMs`, and keeps them from others for as long again. */
  async claimIdle(phase: Phase, idleMs: number, limit: number, { skipsWaiting = false } = {}): Promise<RunRecord[]> {
    const beforeMs = Date.now() - idleMs;
    const waiting = this.db.selectFrom('waits').select('shown_in').where('answered', '=', 0);
    const inPhase = this.db.selectFrom('runs').select('id').where('phase', '=', phase);
    const idle = skipsWaiting ? inPhase.where('id', 'not in', waiting) : inPhase;
    const found = await idle.where('checked_at_ms', '<=', beforeMs).orderBy('checked_at_ms').limit(limit).execute();
    if (found.length === 0) return [];
    const claimed = await this.db
      .updateTable('runs')
      .set({ checked_at_ms: Date.now() })
      .where(
        'id',
        'in',
        found.map(({ id }) => id),
      )
      .where('checked_at_ms', '<=', beforeMs)
      .where('phase', '=', phase)
      .returningAll()
      .execute();
    return claimed.map(toRecord);
  }

  async startedAmong(runIds: string[]): Promise<RunRecord[]> {
    const started = this.db.selectFrom('runs').selectAll().where('phase', '=', 'started');
    const rows = await Promise.all([...batches(runIds)].map((ids) => started.where('id', 'in', ids).execute()));
    return rows.flat().map(toRecord);
  }

  /** Every run in flight was known to be alive at this time or later. Absent when there is none. */
  async oldestCheckMs(): Promise<number | undefined> {
    const started = this.db.selectFrom('runs').select('checked_at_ms').where('phase', '=', 'started');
    return (await started.orderBy('checked_at_ms').limit(1).executeTakeFirst())?.checked_at_ms;
  }

  private move(runId: string, phase: Phase, db = this.db) {
    return db.updateTable('runs').set({ phase, checked_at_ms: Date.now() }).where('id', '=', runId);
  }
}
