// Adding events to a run inside a transaction, with the tables that are kept up from them.
import type { NewEvent, RunEventBody } from '../schemas/events.js';
import { projectDecision } from './answers.js';
import { projectBackoff } from './backoffs.js';
import { batches, type Db } from './database.js';
import { keyColumn } from './json-columns.js';
import { abortingLostMessages } from './open-messages.js';
import { noteReleased } from './released-values.js';
import { lineOf, toRecord } from './run-record.js';
import { projectWait } from './waits.js';

/** Begins the name of a run's document that holds a notice which could not be delivered. */
export const UNDELIVERED = 'undelivered ';

export interface Append {
  runId: string;
  events: NewEvent[];
  toColumn: (value: unknown) => string;
  /** They are taken only if the run has none yet. */
  mustBeFirst?: boolean;
}

/** Gives nothing for a run that does not take them. */
export async function appendTo(db: Db, { runId, events, toColumn, mustBeFirst }: Append) {
  const stored: RunEventBody[] = [];
  // Writing to the run's row locks it, so that appends to one run take turns.
  const row = await db
    .updateTable('runs')
    .set((run) => ({ last_event_id: run('last_event_id', '+', events.length) }))
    .where((run) => run.and({ id: runId, status: 'running', ...(mustBeFirst && { last_event_id: 0 }) }))
    .returningAll()
    .executeTakeFirst();
  if (!row) return undefined;
  // Events are stored before the call they ride on is made, so this keeps such a run from acting.
  if (row.phase === 'withdrawn') throw new Error(`The start of run '${runId}' was refused.`);
  const record = toRecord(row);
  const line = lineOf(record);
  let { saga_status } = row;
  let id = row.last_event_id - events.length;
  for (const batch of batches(events)) {
    const rows = [];
    const seen = new Set(id === 0 ? [] : await storedKeys(db, runId, batch));
    const unseen = batch.filter(({ key }) => !seen.has(keyColumn(key)) && seen.add(keyColumn(key)));
    const fresh = await abortingLostMessages(db, runId, unseen);
    for (const { key, atMs, ...event } of fresh) {
      rows.push({ run_id: runId, id: ++id, key: keyColumn(key), at_ms: atMs, body: toColumn(event) });
      stored.push(event);
      if (event.type === 'saga.changed') saga_status = event.sagaStatus;
      else if (event.type === 'notification.failed')
        await db
          .insertInto('run_documents')
          .values({ run_id: runId, name: `${UNDELIVERED}${id}`, body: toColumn(event) })
          .execute();
      else if (event.type === 'values.released') await noteReleased(db, runId, event.valueIds);
      else {
        await projectWait(db, { runId, line, id }, event);
        await projectBackoff(db, runId, line, event);
        await projectDecision(db, { runId, line, atMs }, event);
      }
    }
    if (rows.length > 0) await db.insertInto('events').values(rows).execute();
  }
  if (id !== row.last_event_id || saga_status !== row.saga_status)
    await db.updateTable('runs').set({ last_event_id: id, saga_status }).where('id', '=', runId).execute();
  return { run: record, stored };
}

async function storedKeys(db: Db, runId: string, events: NewEvent[]): Promise<string[]> {
  const keys = events.map(({ key }) => keyColumn(key));
  const stored = db.selectFrom('events').select('key').where('run_id', '=', runId).where('key', 'in', keys);
  return (await stored.execute()).map(({ key }) => key);
}
