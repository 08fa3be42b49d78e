// A run's calls and their results, read from its Temporal history. The store has what each step made of a reply, but
// only the history has the reply itself, which is what a mock must give.
import { type Payload, WorkflowFailedError, WorkflowNotFoundError } from '@temporalio/client';
import {
  decodeFromPayloadsAtIndex,
  decodeExternalStorageReferences,
  externalStorageRetrieveVisitOptions,
  newDriverOperationLimit,
  visit,
  walkGetWorkflowExecutionHistoryResponse,
} from '@temporalio/common/internal/internal-non-workflow';
import { tsToMs } from '@temporalio/common';
import type { CallEnvelope, CallName, CallResult, QuickRead, ReplyOf, RequestOf } from '../../schemas/calls.js';
import { Refusal } from '../../schemas/refusal.js';
import type { Platform } from '../platform.js';
import { callTemporal } from '../temporal/calls.js';

export interface CallOf<N extends CallName> {
  name: N;
  stepId: string;
  /** A quick call leaves no request. */
  executionId?: string;
  request?: RequestOf<N>;
  /** Absent if the call was cut off. */
  result?: CallResult<ReplyOf<N>>;
  fromMs: number;
  toMs: number;
}
export type PastCall = { [N in CallName]: CallOf<N> }[CallName];

/** In the order in which they were made, over all of the run's executions up to its first end. */
export async function pastCalls(platform: Platform, runId: string): Promise<PastCall[]> {
  const { loadedDataConverter: converter } = platform.temporal.options;
  const decode = <T>(payloads?: Payload[] | null) => decodeFromPayloadsAtIndex<T>(converter, 0, payloads);
  const calls: CallOf<CallName>[] = [];

  await untilRecorded(platform, runId);
  for (const events of await executionsOf(platform, runId)) {
    const scheduled = new Map<string, CallOf<CallName>>();
    for (const event of events) {
      const atMs = tsToMs(event.eventTime);
      const { activityTaskScheduledEventAttributes: begun, activityTaskCompletedEventAttributes: done } = event;
      const marker = event.markerRecordedEventAttributes;
      if (begun) {
        const envelope = await decode<Partial<CallEnvelope<CallName>> | undefined>(begun.input?.payloads);
        if (!envelope?.step) continue;
        const name = begun.activityType?.name as CallName;
        const call = { name, ...envelope.step, request: envelope.request, fromMs: atMs, toMs: atMs };
        scheduled.set(String(event.eventId), call);
        calls.push(call);
      } else if (done) {
        const call = scheduled.get(String(done.scheduledEventId));
        if (call) Object.assign(call, { result: await decode(done.result?.payloads), toMs: atMs });
      } else if (marker && event.userMetadata?.summary) {
        const quick = await decode<QuickRead | QuickRead[] | undefined>(marker.details?.result?.payloads);
        // The first release made one read at a time, and named its step in the summary alone.
        const stepId = await decode<string>([event.userMetadata.summary]);
        for (const call of [quick ?? []].flat())
          if ('result' in call) calls.push({ name: 'connector', stepId, ...call.step, ...call });
      }
    }
  }
  return calls as PastCall[];
}

/** A run that was stored whole has ended in the store a moment before Temporal has its history. */
async function untilRecorded(platform: Platform, runId: string): Promise<void> {
  if (!(await platform.store.runs.document(runId, 'storedWholeBy'))) return;
  const handle = platform.temporal.workflow.getHandle(runId);
  await callTemporal(platform, () =>
    handle.result().catch((error: unknown) => {
      if (!(error instanceof WorkflowFailedError) && !isNotFound(error)) throw error;
    }),
  );
}

async function executionsOf(platform: Platform, runId: string) {
  const { loadedDataConverter: converter } = platform.temporal.options;
  const { externalStorage } = converter;
  const driverOperationLimit = newDriverOperationLimit(externalStorage);
  const retrieval = externalStorageRetrieveVisitOptions({ externalStorage, driverOperationLimit, payloadCache: false });
  const executions = [];
  let executionId: string | undefined;
  do {
    const handle = platform.temporal.workflow.getHandle(runId, executionId);
    const history = await callTemporal(platform, () =>
      handle.fetchHistory().catch((error: unknown) => {
        if (!isNotFound(error)) throw error;
      }),
    );
    if (!history?.events) {
      const message = `Temporal no longer has the history of run ${runId}, which holds the replies that it got.`;
      throw new Refusal('conflict', 'RUN_NOT_EXPORTABLE', message);
    }
    // The SDK fetches large payloads from the blobs for a result, but not for a history.
    const walk = walkGetWorkflowExecutionHistoryResponse;
    await decodeExternalStorageReferences({ history }, walk, converter);
    await visit({ history }, walk, retrieval);
    executions.unshift(history.events);
    executionId = history.events[0]?.workflowExecutionStartedEventAttributes?.continuedExecutionRunId || undefined;
  } while (executionId);
  return executions;
}

const GRPC_NOT_FOUND = 5;
const isNotFound = (error: unknown) =>
  error instanceof WorkflowNotFoundError || (error as { code?: number }).code === GRPC_NOT_FOUND;
