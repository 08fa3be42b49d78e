// Storing a run's outcome. As a rule that is an ordinary activity, so that Temporal has recorded whatever led to it.
//
// A run that completes before it has stored anything spares that trip, which is much of its cost, with a local activity.
// That runs before its workflow task is recorded, and Temporal may have the task done again, with another result. So:
//
// - The store takes the run only while it has no events. Any attempt at the task that has gone on to act has stored some.
// - Once the store has taken it, every attempt is refused its calls, and `finish` gives it the outcome to end with.
import { finalState } from '../kernel/interpreter.js';
import { follows } from '../kernel/rules.js';
import type { RunState } from '../kernel/state.js';
import type { FinishReply, FinishRequest } from '../schemas/calls.js';
import { pack } from '../schemas/packed.js';
import type { RunOutcome } from '../schemas/run.js';
import { bookkeep, tryLocally } from './activities.js';

/** More might not be stored in the time that a local activity is given. */
const MOST_CHARACTERS_STORED_WHOLE = 1_000_000;

/** Gives the outcome that stands. `isBrief` says that none of the run's events has left it. */
export async function finish(state: RunState, outcome: RunOutcome, isBrief: boolean) {
  const request: FinishRequest = {
    runId: state.start.run.runId,
    events: pack(state.outbox),
    outcome,
    // A snapshot holds every step's value. Resuming a rollback cannot do without it.
    final: state.plan.recordSteps || state.ledger.length + state.undone.length > 0 ? finalState(state) : undefined,
  };
  if (isBrief && mayBeStoredWhole(state, request)) {
    const isStored = await tryLocally<boolean>('finishWhole', request).catch(() => false);
    if (isStored) return { outcome };
  }
  const reply = await bookkeep<FinishReply | null>('finish', request);
  return reply === 'encrypted' ? { outcome, isEncrypted: true } : { outcome: reply ?? outcome };
}

const mayBeStoredWhole = (state: RunState, { events, outcome, final }: FinishRequest) =>
  follows(state, 'briefRunsAreStoredWhole') &&
  outcome.status === 'completed' &&
  // What its steps gave is read from the workflow's result, which must be of the same attempt.
  !state.start.debug &&
  events.length + outcome.output.text.length + (final?.snapshot.length ?? 0) <= MOST_CHARACTERS_STORED_WHOLE;
