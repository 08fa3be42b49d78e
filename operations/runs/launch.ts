import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { defaultPayloadConverter, RawValue } from '@temporalio/common';
import { shortLabel, temporalName } from '../../schemas/ceilings.js';
import { keptInline } from '../../schemas/inline-payload.js';
import { Refusal } from '../../schemas/refusal.js';
import { RUN_TYPE_PREFIX, type RunArguments, type RunStart, SEARCH_ATTRIBUTES, TASK_QUEUE } from '../../schemas/run.js';
import { taskTimeoutMs } from '../../schemas/task-timeout.js';
import type { RunRecord } from '../../store/run-record.js';
import type { Platform } from '../platform.js';
import { callTemporal, describeWorkflow } from '../temporal/calls.js';

/** Room for the plan of about two hundred steps. */
const LARGEST_INLINE_START_BYTES = 64 * 1024;

/** Starts the Temporal workflow of a run whose row is written. Repeating it starts nothing more. */
export async function launch(platform: Platform, run: RunRecord): Promise<void> {
  const { runId, reopenedAfter } = run;
  const isDue =
    reopenedAfter === undefined ||
    ((await describeWorkflow(platform, runId))?.runId ?? reopenedAfter) === reopenedAfter;
  if (isDue) await startWorkflow(platform, run, await platform.store.runs.startOf(runId));
  await platform.store.lifecycle.confirmStart(runId);
}

/** A caller who is refused must be able to rely on it that the run will not start later. */
export async function launchOrWithdraw(platform: Platform, run: RunRecord): Promise<void> {
  const { lifecycle, runs } = platform.store;
  try {
    await launch(platform, run);
  } catch (error) {
    await lifecycle.withdraw(run.runId);
    if (!(await runs.find(run.runId))) throw error;
  }
  if (!(await runs.find(run.runId))) {
    throw new Refusal('unavailable', 'TEMPORAL_UNAVAILABLE', 'Temporal was too slow to start the run. Try again.');
  }
}

async function startWorkflow(platform: Platform, run: RunRecord, start: RunStart): Promise<void> {
  const { scope } = run.identity;
  const workflow = temporalName(run.identity.workflow);
  const attributes = Object.entries({
    [SEARCH_ATTRIBUTES.workflow]: workflow,
    [SEARCH_ATTRIBUTES.scope]: scope,
    [SEARCH_ATTRIBUTES.status]: 'running',
  }).map(([name, value]) => ({ key: { name, type: 'KEYWORD' as const }, value }));
  const args = await argumentsOf(platform, run, start);
  const payload = keptInline(defaultPayloadConverter.toPayload(args), LARGEST_INLINE_START_BYTES);
  await callTemporal(platform, async () => {
    try {
      await platform.temporal.workflow.start(RUN_TYPE_PREFIX + workflow, {
        workflowId: run.runId,
        taskQueue: TASK_QUEUE,
        args: [RawValue.fromPayload(payload)],
        workflowIdReusePolicy: run.reopenedAfter === undefined ? 'REJECT_DUPLICATE' : 'ALLOW_DUPLICATE',
        workflowTaskTimeout: taskTimeoutMs(args),
        staticSummary: shortLabel(workflow),
        typedSearchAttributes: start.searchable ? attributes : [],
        requestEagerStart: platform.eagerStart,
      });
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    }
  });
}

async function argumentsOf({ store }: Platform, run: RunRecord, start: RunStart): Promise<RunArguments> {
  const final = run.reopenedAfter !== undefined && (await store.runs.document(run.runId, 'final'));
  if (final) return { kind: 'retry-compensation', snapshot: final.snapshot };
  const fork = run.fork && (await store.runs.document(run.runId, 'fork'));
  return fork ? { kind: 'fork', start, ...fork } : { kind: 'start', start };
}
