// An overloaded worker misses heartbeats as a dead one does, and Temporal then sends its calls again. A model bills each
// of them. So a model call that Temporal has given up goes on, and the next attempt takes it over: on the same worker
// from memory, and on another through the store, which shows whether the first still lives.
import { setTimeout as sleep } from 'node:timers/promises';
import { asyncLocalStorage, Context } from '@temporalio/activity';
import type { CallEnvelope, CallResult, ModelReply } from '../schemas/calls.js';
import type { Claim } from '../store/call-claims.js';
import type { Store } from '../store/store.js';
import { type MakeCall, recordWhileOpen } from './call.js';
import { type CancelListener, isTakenOver } from './heartbeat.js';
import { Ticker } from './ticker.js';

const TENDING_MS = 1000;
/** As a rule Temporal's own news of a cancellation comes within this. */
const TEMPORALS_TURN_MS = 500;

type Result = CallResult<ModelReply>;

interface OpenCall {
  result: Promise<Result>;
  aborter: AbortController;
  /** The attempts that wait for it on this worker. */
  attempts: number;
}

export class Takeover {
  private readonly open = new Map<string, OpenCall>();
  private readonly claimed = new Map<Claim, AbortController>();
  private readonly tending = new Ticker(
    TENDING_MS,
    () => this.claimed.size > 0,
    () => this.tend(),
  );

  constructor(
    private readonly store: Store,
    private readonly listener: CancelListener,
    private readonly askModel: MakeCall<'model'>,
  ) {}

  readonly call: MakeCall<'model'> = (envelope, signal) => {
    const context = Context.current();
    const { workflowExecution, activityId, attempt, heartbeatTimeoutMs = 0 } = context.info;
    if (!isTakenOver(envelope)) return this.askModel(envelope, signal);
    signal.throwIfAborted();

    const claim = { id: `${workflowExecution?.runId}/${activityId}`, runId: envelope.run.runId, attempt };
    const call = this.open.get(claim.id) ?? this.begin(claim, heartbeatTimeoutMs, envelope);
    call.attempts += 1;
    return new Promise((resolve, reject) => {
      signal.addEventListener('abort', () => {
        const { notFound, timedOut } = context.cancellationDetails ?? {};
        if (!notFound && !timedOut) return call.aborter.abort(signal.reason);
        call.attempts -= 1;
        reject(signal.reason as Error);
      });
      call.result.then(resolve, reject);
    });
  };

  private begin(claim: Claim, silenceMs: number, envelope: CallEnvelope<'model'>): OpenCall {
    const aborter = new AbortController();
    // Temporal cannot cancel a call that it has given up, nor one on a worker that it does not reach.
    let cancelledAtMs: number | undefined;
    const stopListening = this.listener.listenFor(envelope.callId, () => {
      if (call.attempts === 0 || Date.now() - (cancelledAtMs ??= Date.now()) >= TEMPORALS_TURN_MS) aborter.abort();
    });
    const result = outlivingItsAttempt(aborter.signal, () => this.once(claim, silenceMs, envelope, aborter)).finally(
      () => {
        this.open.delete(claim.id);
        stopListening();
      },
    );
    const call = { result, aborter, attempts: 0 };
    this.open.set(claim.id, call);
    return call;
  }

  private async once(claim: Claim, silenceMs: number, envelope: CallEnvelope<'model'>, aborter: AbortController) {
    const { callClaims, health } = this.store;
    const { signal } = aborter;
    for (;;) {
      const standing = await health.outlast(() => callClaims.take<Result>(claim, silenceMs), { signal });
      if (standing === 'taken') break;
      if ('result' in standing) return standing.result;
      await sleep(Math.min(TENDING_MS, standing.lapsesAtMs - Date.now()), undefined, { signal });
      // A run's claims end with it, so this one would then look free.
      await health.outlast(() => recordWhileOpen(this.store, claim.runId), { signal });
    }
    this.claimed.set(claim, aborter);
    this.tending.wake();
    try {
      const result = await this.askModel(envelope, signal);
      // Temporal may yet refuse it as too late. Without the store, it still has its chance there.
      await callClaims.settle(claim, result).catch(ignore);
      return result;
    } catch (error) {
      // A claim that cannot be released lapses.
      await callClaims.release(claim).catch(ignore);
      throw error;
    } finally {
      this.claimed.delete(claim);
    }
  }

  /** Shows that this worker lives, and aborts the calls whose reply nobody would take. */
  private async tend(): Promise<void> {
    for (const lost of await this.store.callClaims.renew([...this.claimed.keys()])) this.claimed.get(lost)?.abort();
  }
}

/** What asks the activity's context whether to go on, as the store does in an outage, is then answered by `signal`. */
function outlivingItsAttempt<T>(signal: AbortSignal, work: () => T): T {
  const context = Object.create(Context.current(), { cancellationSignal: { value: signal } }) as Context;
  return asyncLocalStorage.run(context, work);
}

function ignore(): void {}
