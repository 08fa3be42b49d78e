// Heartbeats show that a worker lives, and the reply to one is how an activity learns that it is cancelled. A thousand slow
// calls cannot each ask twice a second. So they beat only as often as their timeout needs, and one listener for each worker
// reads from the store which calls have been cancelled, and has those beat at once.
import { Context } from '@temporalio/activity';
import type { CallEnvelope, CallName } from '../schemas/calls.js';
import type { Store } from '../store/store.js';
import { Ticker } from './ticker.js';

const ASKING_MS = 500;
/** The share of its timeout after which a call beats. One that a late beat cannot repeat needs less of a margin. */
const PACES = { usual: 0.5, takenOver: 0.85 };
const LISTENING_MS = 250;

type Call = Pick<CallEnvelope<CallName>, 'callId' | 'atMostOnce'>;

/** Whether the next attempt would take the call over (`takeover.ts`) and not make it again. */
export const isTakenOver = ({ atMostOnce }: Call) => Context.current().info.activityType === 'model' && !atMostOnce;

/** For an activity that has no other way to learn of a cancellation, or is brief anyway. */
export function heartbeating<Request, Reply>(
  activity: (request: Request) => Promise<Reply>,
): (request: Request) => Promise<Reply> {
  return (request) => beatingEvery(ASKING_MS, () => activity(request));
}

async function beatingEvery<Reply>(intervalMs: number, work: () => Promise<Reply>): Promise<Reply> {
  const context = Context.current();
  const beat = () => {
    context.heartbeat();
    timer = setTimeout(beat, intervalMs);
  };
  // Temporal's clock has run while the activity waited for a busy worker.
  const waitedMs = Math.min(Math.max(Date.now() - context.info.currentAttemptScheduledTimestampMs, 0), intervalMs);
  let timer = setTimeout(beat, intervalMs - waitedMs);
  try {
    return await work();
  } finally {
    clearTimeout(timer);
  }
}

export class CancelListener {
  private readonly callIds = new Map<() => unknown, string>();
  private readonly listening = new Ticker(
    LISTENING_MS,
    () => this.callIds.size > 0,
    () => this.listen(),
  );

  constructor(private readonly store: Store) {}

  async during<Reply>(call: Call, work: () => Promise<Reply>): Promise<Reply> {
    const context = Context.current();
    const stopListening = this.listenFor(call.callId, () => context.heartbeat());
    const { heartbeatTimeoutMs = 0 } = context.info;
    try {
      return await beatingEvery(
        heartbeatTimeoutMs * PACES[isTakenOver(call) ? 'takenOver' : 'usual'] || ASKING_MS,
        work,
      );
    } finally {
      stopListening();
    }
  }

  /** Calls `onCancel`, again and again, while the store names the call. Gives the function that ends this. */
  listenFor(callId: string, onCancel: () => unknown): () => void {
    this.callIds.set(onCancel, callId);
    this.listening.wake();
    return () => this.callIds.delete(onCancel);
  }

  /** While the store is down, a call hears of it by its next heartbeat. */
  private async listen(): Promise<void> {
    const cancelled = await this.store.cancellations.recent();
    for (const [onCancel, callId] of cancelled.size > 0 ? this.callIds : []) if (cancelled.has(callId)) onCancel();
  }
}
