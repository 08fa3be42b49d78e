// A run is replayed from its history, so it must go on deciding as it did when it began. Each change to what the kernel
// decides is therefore a rule with an edition, and a run follows the rules up to the edition that it began under.

/** Raise it with the first new rule after each release. Edition 1 is the first release, which had no rules. */
export const NEWEST_EDITION = 2;

/** Each rule, with the edition that brought it. Keep them in alphabetical order, and never change a released one. */
const RULES = {
  /** A call that waits out a fault says so in an event. */
  backoffIsShown: 2,
  /** A `conditional` whose expression is blank fails, and a `switch` whose `on` is blank takes `_default`. */
  blankDecidesNothing: 2,
  /** A run that completes before it has stored anything is stored in one piece, by a local activity. */
  briefRunsAreStoredWhole: 2,
  /** A call that is cancelled is named to its worker through the store, so that calls heartbeat seldom. */
  cancelsAreAnnounced: 2,
  /** A question that was declined fails its step as declined, and not as timed out. */
  declineIsNoTimeout: 2,
  /** A step's timeout and a rollback's deadline leave out the time in which Fermata itself was down. */
  downtimeIsNotCounted: 2,
  /** `${...}` compares and computes long integers exactly, and not as doubles. */
  expressionsKeepDigits: 2,
  /** A bare `last_run` ref is null on a first run, and the path `[text]` into a typed `llm` step's text is that text. */
  lenientRefs: 2,
  /** However fan-outs nest, only so many calls and timers are in flight, and so many begin in one workflow task. */
  loadIsBounded: 2,
  /** A template that turns out long is rendered by a call, and a short one counts toward yielding. */
  longTemplatesLeaveThread: 2,
  /** A `while` that its bound stops fails, if it collects or the bound is the default. */
  loopCutShortFails: 2,
  /** A failure that may have left an effect says so in the run's outcome, where a parent run reads it. */
  outcomeTellsUncertainty: 2,
  /** Reads and idempotent writes are local activities, and those made at the same moment share one. */
  repeatableCallsAreQuick: 2,
  /** A `resume` signal that names no step answers the run's only question. */
  resumeNeedsNoStep: 2,
  /** `retry`, of a step or of a connector, waits for at least as long as the callee asked. */
  retryHonoursRetryAfter: 2,
  /** A step that narrows its role's tools gets only those that the role had at its first use. */
  rolesPinTheirTools: 2,
  /** A child run whose rollback is stuck holds up its parent's, which then ends as a dead letter too. */
  stuckChildHaltsRollback: 2,
  /** A version 1 undo whose callee was busy or not reached is tried until the rollback's time is spent. */
  undosWaitForCallee: 2,
} as const;

export const follows = ({ edition }: { edition: number }, rule: keyof typeof RULES): boolean => edition >= RULES[rule];
