import { Context } from '@temporalio/activity';
import type { Services } from '../client/services.js';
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
import type { NewEvent } from '../schemas/events.js';
import { unpack } from '../schemas/packed.js';
import { messageOf } from '../schemas/refusal.js';
import { heartbeating } from './heartbeat.js';

/** Fermata's own identifiers, which a short secret could match by chance. */
const NEVER_MASKED = new Set(['code', 'conversation']);

export type Perform<N extends CallName> = (request: RequestOf<N>, context: CallContext) => Promise<ReplyOf<N>>;

/**
 * - `outside`: it reaches a callee, so everything it returns is masked, and no fault of it is retried by Temporal.
 * - `inside`: it involves only Fermata and may be repeated, so Temporal retries whatever it did not expect.
 */
type Reach = 'outside' | 'inside';

/** Makes the activity for a call. A failure is returned and not thrown, since a thrown one would enter history unmasked. */
export function callActivity<N extends CallName>({ config, store }: Services, reach: Reach, perform: Perform<N>) {
  return heartbeating(async ({ request, events, ...origin }: CallEnvelope<N>): Promise<CallResult<ReplyOf<N>>> => {
    const { runId, ancestors } = origin.run;
    if (events !== undefined) await store.events.append(runId, unpack<NewEvent[]>(events));
    const secrets = await store.secrets.ofRuns([...ancestors, runId]);
    const masker = await createMasker(config, secrets.values());
    const activity = Context.current();
    const signal = activity.cancellationSignal;

    let result: CallResult<ReplyOf<N>>;
    try {
      result = { ok: true, value: await perform(request, { ...origin, signal, masker }) };
    } catch (error) {
      // Whether the run gave the call up or the worker is shutting down, Temporal knows what follows from it.
      signal.throwIfAborted();
      if (error instanceof CallError) result = { ok: false, failure: error.failure };
      else if (reach === 'inside') throw error;
      else
        result = {
          ok: false,
          failure: { code: 'INTERNAL_ERROR', message: messageOf(error), uncertain: true, final: true },
        };
    }
    return reach === 'outside' ? masked(result, masker) : result;
  });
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
