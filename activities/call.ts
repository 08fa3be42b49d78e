import { ApplicationFailure, Context } from '@temporalio/activity';
import { log } from '../operations/log.js';
import { evaluatedCall } from '../operations/mocks/evaluation.js';
import type { Platform } from '../operations/platform.js';
import { outcomeStoredBy } from '../operations/runs/closing.js';
import type { CallContext, Masker } from '../integrations/call-context.js';
import { createMasker } from '../integrations/masking.js';
import {
  CallError,
  type CallEnvelope,
  type CallName,
  type CallResult,
  type ReplyOf,
  type RequestOf,
} from '../schemas/calls.js';
import { LARGEST_INLINE_BYTES } from '../schemas/ceilings.js';
import { FIRST_EVENT_KEY, type NewEvent } from '../schemas/events.js';
import { unpack } from '../schemas/packed.js';
import { messageOf } from '../schemas/refusal.js';
import { revealSecrets } from '../schemas/secret-marks.js';
import { RUN_ENDED, STORED_WHOLE } from '../schemas/run.js';
import { Damage } from '../store/blobs.js';
import { outageBehind } from '../store/outage.js';
import type { Store } from '../store/store.js';
import { type CancelListener, heartbeating } from './heartbeat.js';

/** Fermata's own identifiers, which a short secret could match by chance. */
const NEVER_MASKED = new Set(['code', 'conversation']);
const HAND_ON_AFTER_MS = 10_000;

export type Perform<N extends CallName> = (request: RequestOf<N>, context: CallContext) => Promise<ReplyOf<N>>;

/**
 * - `outside`: it reaches a callee, so everything it returns is masked, and no fault of it is retried by Temporal.
 * - `inside`: it involves only Fermata and may be repeated, so Temporal retries whatever it did not expect.
 */
type Reach = 'outside' | 'inside';

export type MakeCall<N extends CallName> = (
  envelope: CallEnvelope<N>,
  signal: AbortSignal,
) => Promise<CallResult<ReplyOf<N>>>;

/** Makes the activity for a call, which first stores the events that ride on it. */
export function callActivity<N extends CallName>(
  { config, store }: Platform,
  listener: CancelListener,
  makeCall: MakeCall<N>,
) {
  const activity = async ({ events, ...envelope }: CallEnvelope<N>) => {
    const { runId } = envelope.run;
    const { cancellationSignal: signal } = Context.current();
    // Another worker may still have the store, but a call that is sent at most once cannot be handed on.
    const giveUpAfterMs = envelope.atMostOnce ? Infinity : HAND_ON_AFTER_MS;
    await store.health.outlast(() => recordWhileOpen(store, runId, events), { signal, giveUpAfterMs });
    const result = await makeCall(envelope, signal);

    // The SDK moves a large result to the blobs after the heartbeats have ended, and repeats the call if it cannot.
    const payload = Buffer.from(JSON.stringify(result));
    if (payload.length > LARGEST_INLINE_BYTES) {
      const keep = () => (config.encrypt_payloads ? store.blobs.probe() : store.blobs.put(runId, payload));
      await store.health.outlast<unknown>(keep, { signal });
    }
    return result;
  };
  return ({ isToldOfCancel, ...envelope }: CallEnvelope<N>) => {
    // A call that the first release scheduled does not say.
    envelope.atMostOnce ??= Context.current().info.retryPolicy?.maximumAttempts === 1;
    return isToldOfCancel ? listener.during(envelope, () => activity(envelope)) : heartbeating(activity)(envelope);
  };
}

/** An execution whose run has ended, such as one that Temporal has reset, must not act where nobody sees it. */
export async function recordWhileOpen(store: Store, runId: string, events?: string): Promise<void> {
  if (events !== undefined && (await store.events.append(runId, unpack<NewEvent[]>(events)))) return;
  const run = await store.lifecycle.progressOf(runId);
  if (!run || run.phase === 'withdrawn') throw new Error(`This worker's store has no run '${runId}'.`);
  if (run.phase === 'starting' || run.phase === 'started') {
    if (run.lastEventId > 0 || Context.current().info.isLocal || (await recordStart(store, runId))) return;
  }
  if (await ownOutcome(store, runId))
    throw ApplicationFailure.nonRetryable(`Run ${runId} has completed.`, RUN_ENDED, STORED_WHOLE);
  const message =
    `Run ${runId} has ended in Fermata, so this execution makes no calls. A reset cannot reopen a run. ` +
    `To repeat it from a step, fork it: fermata runs fork ${runId}`;
  throw ApplicationFailure.nonRetryable(message, RUN_ENDED);
}

/** A call can overtake the one that carries the first events, and a run that has none could still be stored whole. */
async function recordStart({ runs, events }: Store, runId: string): Promise<boolean> {
  const run = await runs.find(runId);
  if (!run) return false;
  const { identity, startedAtMs: atMs } = run;
  return events.append(runId, [{ type: 'run.started', workflow: identity.workflow, key: FIRST_EVENT_KEY, atMs }]);
}

/** What this very execution has stored as the run's outcome, in a workflow task that Temporal then did not record. */
export const ownOutcome = (store: Store, runId: string) =>
  outcomeStoredBy(store, runId, Context.current().info.workflowExecution?.runId);

/** A failure is returned and not thrown, since a thrown one would enter history unmasked. */
export function guarded<N extends CallName>(platform: Platform, reach: Reach, real: Perform<N>): MakeCall<N> {
  const { config, store } = platform;
  const perform: Perform<N> = (request, context) => {
    if (!context.run.evaluation) return real(request, context);
    const { activityType } = Context.current().info;
    const name = (activityType.startsWith('quick') ? 'connector' : activityType) as N;
    return evaluatedCall(platform, { name, staysInside: reach === 'inside', real }, request, context);
  };
  return async ({ request: marked, secretMark, atMostOnce: _, ...origin }, signal) => {
    const { runId, ancestors } = origin.run;
    const secrets = await store.secrets.ofRuns([...ancestors, runId]);
    const masker = await createMasker(config, secrets.values());

    let result: CallResult<ReplyOf<N>>;
    try {
      const request =
        secretMark === undefined ? marked : revealSecrets(marked, secretMark, (ref) => secretAt(secrets, ref));
      result = { ok: true, value: await perform(request, { ...origin, signal, masker }) };
    } catch (error) {
      // Whether the run gave the call up or the worker is shutting down, Temporal knows what follows from it.
      signal.throwIfAborted();
      // Losing the store is like losing the worker: the call is made again, under the same key.
      const outage = outageBehind(error);
      if (outage) throw outage;
      if (error instanceof CallError) result = { ok: false, failure: error.failure };
      else if (error instanceof Damage)
        result = { ok: false, failure: { code: error.code, message: error.message, final: true } };
      else if (reach === 'inside') throw error;
      else {
        log.error({ runId, stepId: origin.step.stepId, reason: masker.mask(messageOf(error)) }, 'A call broke');
        result = {
          ok: false,
          failure: { code: 'INTERNAL_ERROR', message: messageOf(error), uncertain: true, final: true },
        };
      }
    }
    return reach === 'outside' ? masked(result, masker) : result;
  };
}

function secretAt(secrets: Map<string, string>, ref: string): string {
  const secret = secrets.get(ref);
  if (secret !== undefined) return secret;
  const message = 'a secret is kept only while the run that asked for it goes on; start the fork at the step that asks';
  throw new CallError({ code: 'SECRET_NOT_FOUND', message, final: true });
}

function masked<T>(value: T, masker: Masker): T {
  if (typeof value === 'string') return masker.mask(value) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => masked(item, masker)) as T;
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).map(([key, item]: [string, unknown]) => [
    // Only annotations have keys that a callee chooses, and those hold a dot.
    key.includes('.') ? masker.mask(key) : key,
    NEVER_MASKED.has(key) && typeof item === 'string' ? item : masked(item, masker),
  ]);
  return Object.fromEntries(entries) as T;
}
