// An overloaded worker misses heartbeats as a dead one does, and Temporal then sends its calls again. A model bills each
// of them. So a model call that Temporal has given up goes on, and the next attempt takes it over: on the same worker
// from memory, and on another through the store, which shows whether the first still lives.
import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import type { CallEnvelope, CallResult, ModelReply } from '../schemas/calls.js';
import type { Claim } from '../store/call-claims.js';
import type { Store } from '../store/store.js';
import type { MakeCall } from './call.js';
import { type CancelListener, isTakenOver } from './heartbeat.js';

const TENDING_MS = 1000;

type Result = CallResult<ModelReply>;

interface OpenCall {
  runId: string;
  result: Promise<Result>;
  aborter: AbortController;
  /** The attempts that wait for it on this worker. */
  attempts: number;
}

export class Takeover {
  private readonly open = new Map<string, OpenCall>();
  private readonly claimed = new Set<string>();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly store: Store,
    private readonly listener: CancelListener,
    private readonly askModel: MakeCall<'model'>,
  ) {}

  readonly call: MakeCall<'model'> = (envelope, signal) => {
    const context = Context.current();
    const { workflowExecution, activityId, attempt, heartbeatTimeoutMs = 0 } = context.info;
    if (!isTakenOver(context.info)) return this.askModel(envelope, signal);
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
    // Temporal cannot cancel a call that it has given up.
    const stopListening = this.listener.listenFor(envelope.callId, () => call.attempts === 0 && aborter.abort());
    const result = this.once(claim, silenceMs, envelope, aborter.signal).finally(() => {
      this.open.delete(claim.id);
      stopListening();
    });
    const call = { runId: claim.runId, result, aborter, attempts: 0 };
    this.open.set(claim.id, call);
    this.tendLater();
    return call;
  }

  private async once(claim: Claim, silenceMs: number, envelope: CallEnvelope<'model'>, signal: AbortSignal) {
    const { callClaims, health } = this.store;
    for (;;) {
      const standing = await health.outlast(() => callClaims.take<Result>(claim, silenceMs), { signal });
      if (standing === 'taken') break;
      if ('result' in standing) return standing.result;
      await sleep(Math.min(TENDING_MS, standing.lapsesAtMs - Date.now()), undefined, { signal });
    }
    this.claimed.add(claim.id);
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
      this.claimed.delete(claim.id);
    }
  }

  private tendLater(): void {
    this.timer ??= setTimeout(() => {
      void this.tend()
        .catch(ignore)
        .then(() => {
          this.timer = undefined;
          if (this.open.size > 0) this.tendLater();
        });
    }, TENDING_MS).unref();
  }

  /** Shows that this worker lives, and aborts the calls that no attempt will come for. */
  private async tend(): Promise<void> {
    await this.store.callClaims.renew([...this.claimed]);
    const givenUp = [...this.open.values()].filter(({ attempts }) => attempts === 0);
    for (const runId of new Set(givenUp.map((call) => call.runId))) {
      if ((await this.store.runs.find(runId))?.status === 'running') continue;
      for (const call of givenUp) if (call.runId === runId) call.aborter.abort();
    }
  }
}

function ignore(): void {}
