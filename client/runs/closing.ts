import type { FinalState, RunOutcome } from '../../schemas/run.js';
import { RUN_ENDED_SIGNAL } from '../../schemas/schedules.js';
import {
  DELIVER_SIGNAL,
  type Delivery,
  LEASE_SIGNAL,
  type LeaseRequest,
  type StopBody,
} from '../../schemas/signals.js';
import type { RunRecord } from '../../store/run-record.js';
import { announceFailure, forkAfterFailure } from './on-failure.js';
import { keepResult } from './result-cache.js';
import type { Services } from '../services.js';
import { signalWorkflow } from '../temporal/calls.js';

/** Ends a run. The first outcome stands; repeating the call only finishes what a crash left undone. */
export async function closeRun(
  services: Services,
  runId: string,
  outcome: RunOutcome,
  final?: FinalState,
): Promise<void> {
  const run = await services.store.runs.find(runId);
  if (run?.status === 'running') {
    // Before the terminal event, after which a failure to deliver could not be recorded.
    if (outcome.status === 'failed' && outcome.error) await announceFailure(services, run, outcome.error);
    await keepResult(services, run.identity, outcome);
    await services.store.lifecycle.finish(run, outcome, final);
  }
  await tidyUp(services, runId);
}

/** Tells everything that depends on an ended run. Each part may safely be repeated. */
export async function tidyUp(services: Services, runId: string): Promise<void> {
  const run = await services.store.runs.find(runId);
  if (run?.phase !== 'closing') return;
  await stopChildren(services, run);
  if (run.status !== 'completed') await abandonLeases(services, run);
  await tellParent(services, run);
  if (run.origin.awaitedBy) await signalWorkflow(services, run.origin.awaitedBy, RUN_ENDED_SIGNAL, runId);
  if (run.status === 'failed') await forkAfterFailure(services, run);
  await services.store.lifecycle.confirmClose(runId);
}

/** Asks a run to stop. If it has no open workflow to ask, closes it here and gives false. */
export async function stopOrClose(
  services: Services,
  { runId, sagaStatus }: RunRecord,
  body: StopBody,
): Promise<boolean> {
  if (await signalWorkflow(services, runId, 'stop', body)) return true;
  await closeRun(services, runId, { status: 'stopped', output: { text: '' }, stopReason: body.reason, sagaStatus });
  return false;
}

async function stopChildren(services: Services, { runId }: RunRecord): Promise<void> {
  for (const child of await services.store.runs.offspring(runId)) {
    const isOrphan = child.status === 'running' && !child.fork && child.reopenedAfter === undefined;
    if (isOrphan) await stopOrClose(services, child, { reason: 'its parent run has ended' });
  }
}

async function abandonLeases(services: Services, { runId }: RunRecord): Promise<void> {
  const request: LeaseRequest = { action: 'abandon', requestId: `${runId}:abandon`, runId };
  for (const leaseId of await services.store.leases.claimedBy(runId)) {
    await signalWorkflow(services, leaseId, LEASE_SIGNAL, request);
  }
}

async function tellParent(services: Services, run: RunRecord): Promise<void> {
  const { runId, status, sagaStatus, ending } = run;
  const parentId = run.identity.ancestors.at(-1);
  // The parent has already had the outcome of a run whose rollback was resumed.
  if (parentId === undefined || status === 'running' || run.reopenedAfter !== undefined) return;
  const output = (await services.store.runs.document(runId, 'output')) ?? { text: '' };
  const delivery: Delivery = { key: runId, value: { status, output, sagaStatus, ...ending } };
  await signalWorkflow(services, parentId, DELIVER_SIGNAL, delivery);
}
