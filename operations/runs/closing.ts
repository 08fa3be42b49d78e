import type { FinalState, RunOutcome } from '../../schemas/run.js';
import { RUN_ENDED_SIGNAL } from '../../schemas/schedules.js';
import {
  DELIVER_SIGNAL,
  type Delivery,
  LEASE_SIGNAL,
  type LeaseRequest,
  type StopBody,
} from '../../schemas/signals.js';
import { Damage } from '../../store/blobs.js';
import type { WholeRun } from '../../store/lifecycle.js';
import type { RunRecord } from '../../store/run-record.js';
import type { Store } from '../../store/store.js';
import { announceFailure, forkAfterFailure } from './on-failure.js';
import { keepResult } from './result-cache.js';
import type { Platform } from '../platform.js';
import { signalWorkflow } from '../temporal/calls.js';

/** Ends a run, and says whether it was open. The first outcome stands; a repeat only finishes what a crash left undone. */
export async function closeRun(
  platform: Platform,
  runId: string,
  outcome: RunOutcome,
  final?: FinalState,
): Promise<boolean> {
  const run = await platform.store.runs.find(runId);
  if (run?.status === 'running') {
    // Before the terminal event, after which a failure to deliver could not be recorded.
    if (outcome.status === 'failed' && outcome.error) await announceFailure(platform, run, outcome.error);
    await keepResult(platform, run.identity, outcome);
    await platform.store.lifecycle.finish(run, outcome, final);
  }
  await tidyUp(platform, runId);
  return run?.status === 'running';
}

/** Ends a run that has completed, if it has stored nothing yet, and says whether it did. */
export async function closeWhole(platform: Platform, runId: string, whole: WholeRun): Promise<boolean> {
  const run = await platform.store.runs.find(runId);
  if (run?.lastEventId !== 0) return false;
  await keepResult(platform, run.identity, whole.outcome);
  const ended = await platform.store.lifecycle.storeWhole(run, whole);
  if (ended) await tellDependants(platform, ended);
  return ended !== undefined;
}

/** The outcome that `closeWhole` stored for this Temporal execution, if it did. */
export async function outcomeStoredBy(store: Store, runId: string, executionId?: string) {
  const storedBy = await store.runs.document(runId, 'storedWholeBy');
  const run = storedBy !== undefined && storedBy === executionId && (await store.runs.find(runId));
  return run ? outcomeOf(store, run) : undefined;
}

export async function tidyUp(platform: Platform, runId: string): Promise<void> {
  const run = await platform.store.runs.find(runId);
  if (run?.phase === 'closing') await tellDependants(platform, run);
}

/** Tells everything that depends on an ended run. Each part may safely be repeated. */
async function tellDependants(platform: Platform, run: RunRecord): Promise<void> {
  const { runId } = run;
  await stopChildren(platform, run);
  if (run.status !== 'completed') await abandonLeases(platform, run);
  await tellParent(platform, run);
  if (run.origin.awaitedBy) await signalWorkflow(platform, run.origin.awaitedBy, RUN_ENDED_SIGNAL, runId);
  if (run.status === 'failed') await forkAfterFailure(platform, run);
  await platform.store.lifecycle.confirmClose(runId);
}

/** Asks a run to stop. If it has no open workflow to ask, closes it here and gives false. */
export async function stopOrClose(
  platform: Platform,
  { runId, sagaStatus }: RunRecord,
  body: StopBody,
): Promise<boolean> {
  if (await signalWorkflow(platform, runId, 'stop', body)) return true;
  await closeRun(platform, runId, { status: 'stopped', output: { text: '' }, stopReason: body.reason, sagaStatus });
  return false;
}

async function stopChildren(platform: Platform, { runId }: RunRecord): Promise<void> {
  for (const child of await platform.store.runs.offspring(runId)) {
    const isOrphan = child.status === 'running' && !child.fork && child.reopenedAfter === undefined;
    if (isOrphan) await stopOrClose(platform, child, { reason: 'its parent run has ended' });
  }
}

async function abandonLeases(platform: Platform, { runId }: RunRecord): Promise<void> {
  const request: LeaseRequest = { action: 'abandon', requestId: `${runId}:abandon`, runId };
  for (const leaseId of await platform.store.leases.claimedBy(runId)) {
    await signalWorkflow(platform, leaseId, LEASE_SIGNAL, request);
  }
}

async function tellParent(platform: Platform, run: RunRecord): Promise<void> {
  const parentId = run.identity.ancestors.at(-1);
  // The parent has already had the outcome of a run whose rollback was resumed.
  if (parentId === undefined || run.reopenedAfter !== undefined) return;
  const value = await outcomeOf(platform.store, run);
  if (value) await signalWorkflow(platform, parentId, DELIVER_SIGNAL, { key: run.runId, value } satisfies Delivery);
}

async function outcomeOf({ runs }: Store, run: RunRecord): Promise<RunOutcome | undefined> {
  const { runId, status, sagaStatus, ending } = run;
  if (status === 'running') return undefined;
  const outcome: RunOutcome = { status, output: { text: '' }, sagaStatus, ...ending };
  try {
    return { ...outcome, output: (await runs.document(runId, 'output')) ?? outcome.output };
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    return { ...outcome, status: 'failed', error: { code: error.code, message: error.message }, uncertain: true };
  }
}
