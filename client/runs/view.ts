import type { Caller } from '../../schemas/run.js';
import type { RunView } from '../../schemas/run-view.js';
import { valueOf } from '../../store/events.js';
import type { RunRecord } from '../../store/run-record.js';
import { debugStepsOf } from './debug-steps.js';
import { lineageOf } from './lineage.js';
import { requireRun } from './lookup.js';
import type { RunSummary, WaitOptions } from './operations.js';
import type { Services } from '../services.js';

export async function viewRun(
  services: Services,
  caller: Caller,
  runId: string,
  options: WaitOptions = {},
): Promise<RunView> {
  const { runs } = services.store;
  await holdUntilSettled(services, caller, runId, options);
  const run = await requireRun(services, caller, runId);
  const summary = await summarise(services, run);
  const output = run.status === 'running' ? undefined : await runs.document(runId, 'output');
  const { input, debug } = await runs.startOf(runId);
  return {
    ...summary,
    ...(debug && run.status !== 'running' && { steps: await debugStepsOf(services, runId) }),
    input: valueOf(input),
    output: output ? valueOf(output) : null,
    lineage: lineageOf(run, await runs.offspring(runId)),
  };
}

export async function summarise(services: Services, run: RunRecord): Promise<RunSummary> {
  const { runId, status, finishedAtMs } = run;
  const { source } = run.identity;
  const pending = status === 'running' ? await services.store.waits.pending(runId) : [];
  return {
    runId,
    workflow: run.identity.workflow,
    definition: source && { entryId: source.entryId, revisionId: source.revisionId, world: source.world },
    status: pending.length > 0 ? 'waiting' : status,
    ...run.ending,
    sagaStatus: run.sagaStatus,
    pending,
    usage: await services.store.spending.total(runId),
    startedAt: new Date(run.startedAtMs).toISOString(),
    finishedAt: finishedAtMs === undefined ? undefined : new Date(finishedAtMs).toISOString(),
    temporalUrl: temporalUrl(services, runId),
  };
}

export function temporalUrl({ temporalUiUrl, temporal }: Services, runId: string): string | undefined {
  const path = ['namespaces', temporal.options.namespace, 'workflows', runId].map(encodeURIComponent).join('/');
  return temporalUiUrl && `${temporalUiUrl.replace(/\/$/, '')}/${path}`;
}

async function holdUntilSettled(
  services: Services,
  caller: Caller,
  runId: string,
  { waitSeconds, signal }: WaitOptions,
) {
  if (!waitSeconds) return;
  const { changes, waits } = services.store;
  const untilMs = Date.now() + waitSeconds * 1000;
  await requireRun(services, caller, runId);
  for await (const isSettled of changes.watch(runId, () => waits.isSettled(runId), signal)) {
    if (isSettled || Date.now() >= untilMs) return;
  }
}
