import type { NewEvent } from '../schemas/events.js';
import type { Db } from './database.js';
import { keyColumn } from './json-columns.js';

/**
 * A worker that dies in the middle of a model's message cannot abort it. This adds the abort, ahead of the attempt's next
 * message or its end.
 */
export async function abortingLostMessages(db: Db, runId: string, events: NewEvent[]): Promise<NewEvent[]> {
  const complete: NewEvent[] = [];
  for (const event of events) {
    if (event.type === 'message.ended' || event.type === 'message.aborted') {
      // A worker that was only thought lost may still end its message.
      if (await closeMessage(db, runId, event)) complete.push(event);
      continue;
    }
    const mayHaveSpoken = event.type === 'step.failed' || (event.type === 'step.completed' && event.usage);
    if (event.type === 'message.started' || mayHaveSpoken) {
      const { executionId, stepId, atMs } = event;
      const messageId = await closeMessage(db, runId, { executionId });
      if (messageId) {
        complete.push({ type: 'message.aborted', messageId, executionId, stepId, atMs, key: `${messageId}:lost` });
      }
    }
    if (event.type === 'message.started') {
      const row = { run_id: runId, execution_id: keyColumn(event.executionId), message_id: event.messageId };
      await db.insertInto('open_messages').values(row).execute();
    }
    complete.push(event);
  }
  return complete;
}

/** Gives the id of the message that was open, if one was. */
async function closeMessage(db: Db, runId: string, which: { executionId: string; messageId?: string }) {
  const { executionId, messageId: message_id } = which;
  const closed = await db
    .deleteFrom('open_messages')
    .where((row) => row.and({ run_id: runId, execution_id: keyColumn(executionId), ...(message_id && { message_id }) }))
    .returning('message_id')
    .executeTakeFirst();
  return closed?.message_id;
}
