import {
  ApplicationFailure,
  CancellationScope,
  defineSignal,
  makeContinueAsNewFunc,
  patched,
  setHandler,
} from '@temporalio/workflow';
import { snapshotOf, stateFrom } from '../kernel/entry.js';
import { receiveDelivery, receiveFail, receiveResume, receiveSignal, receiveStop } from '../kernel/inbox.js';
import { debugSteps, interpret, openRun } from '../kernel/interpreter.js';
import type { Run } from '../kernel/frame.js';
import { NEWEST_EDITION } from '../kernel/rules.js';
import { type DebugStep, RUN_ENDED, type RunArguments, type RunOutcome, STORED_WHOLE } from '../schemas/run.js';
import { DELIVER_SIGNAL, FAIL_SIGNAL } from '../schemas/signals.js';
import { taskTimeoutMs } from '../schemas/task-timeout.js';
import { adopted, isFromFermata } from './adoption.js';
import { finish } from './finish.js';
import { Status } from './status.js';
import { TemporalHost } from './temporal-host.js';
import { shownStatus, showStatus } from './visibility.js';

const SNAPSHOT_CHARACTERS_PER_UNIT_OF_WORK = 1024;

const RECEIVERS = {
  resume: receiveResume,
  signal: receiveSignal,
  stop: receiveStop,
  [DELIVER_SIGNAL]: receiveDelivery,
  [FAIL_SIGNAL]: receiveFail,
};

/** One run of a Fermata workflow. It fails in Temporal if the run fails, and is cancelled if it was asked to be. */
export async function run(given: unknown): Promise<RunOutcome & { steps?: DebugStep[] }> {
  const args = isFromFermata(given) ? given : await adopted();
  const state = stateFrom(args, editionOfNewRun);
  const host = new TemporalHost(
    state,
    args.kind === 'continue' ? args.snapshot.length / SNAPSHOT_CHARACTERS_PER_UNIT_OF_WORK : 0,
  );
  const kernel = openRun(state, host);
  const status = new Status(kernel);
  for (const [name, receive] of Object.entries(RECEIVERS))
    setHandler(defineSignal<[unknown]>(name), (body) => receive(kernel, body));

  let cancellation: Error | undefined;
  CancellationScope.current().cancelRequested.catch((failure: Error) => {
    cancellation = failure;
    receiveStop(kernel, { reason: 'cancelled in Temporal' });
  });

  // The kernel aborts its own calls when it is stopped, and must still be able to record that it was.
  const { outcome, isEncrypted } = await CancellationScope.nonCancellable(async () => {
    const ending = await drive(kernel, host, status);
    return finish(state, ending, args.kind === 'start' && !host.recorder.hasSent);
  });
  // In the task that closes the workflow, where it costs Temporal no write of its own.
  showStatus(outcome.status);
  status.outcome = outcome;
  status.describe();
  const steps = state.start.debug && debugSteps(state);
  if (outcome.error)
    throw ApplicationFailure.nonRetryable(
      // A failure's message is no payload, so encryption would not cover it.
      isEncrypted ? outcome.error.code : outcome.error.message.slice(0, 2000),
      outcome.error.code,
      ...(steps ? [steps] : []),
    );
  if (cancellation && outcome.status === 'stopped') throw cancellation;
  return { ...outcome, steps };
}

/** The first workflow task marks the newest edition in the history. A replay finds that mark, or for edition 1 none. */
function editionOfNewRun(): number {
  let edition = NEWEST_EDITION;
  while (edition > 1 && !patched(`edition-${edition}`)) edition -= 1;
  return edition;
}

/** Does whatever is due each time the steps come to rest, until they end or the run continues as new. */
async function drive(kernel: Run, host: TemporalHost, status: Status): Promise<RunOutcome> {
  const { state } = kernel;
  let outcome: RunOutcome | undefined;
  void interpret(kernel).then((ending) => (outcome = ending));

  const isStatusStale = () => (shownStatus() ?? status.current) !== status.current;
  const mayLeave = () => host.draining.isIdle && (outcome !== undefined || host.draining.hasBegun);
  for (;;) {
    await host.waiters.runUntilAtRest(() => {
      status.describe();
      return host.disowned !== undefined || mayLeave() || (!outcome && (host.shouldRecord || isStatusStale()));
    });
    if (host.disowned) {
      const { message, details } = host.disowned;
      const error = { code: RUN_ENDED, message };
      // `finish` answers this with the outcome that is stored.
      if (details?.[0] === STORED_WHOLE)
        return { status: 'failed', output: { text: '' }, error, sagaStatus: 'UNSPECIFIED' };
      showStatus('failed');
      throw ApplicationFailure.nonRetryable(message, RUN_ENDED);
    }
    if (outcome) return outcome;
    showStatus(status.current);
    if (host.shouldRecord) host.record();
    else if (mayLeave()) await continueAsNew({ kind: 'continue', snapshot: snapshotOf(state) });
  }
}

const continueAsNew = (args: RunArguments) =>
  makeContinueAsNewFunc<typeof run>({ workflowTaskTimeout: taskTimeoutMs(args) })(args);
