import { defaultPayloadConverter, RawValue } from '@temporalio/common';
import {
  ActivityCancellationType,
  type ActivityOptions,
  scheduleActivity,
  scheduleLocalActivity,
} from '@temporalio/workflow';
import { shortLabel } from '../schemas/ceilings.js';
import { keptInline } from '../schemas/inline-payload.js';

const HEARTBEAT_TIMEOUT = '4s';

// Activities return failures as values, so Temporal retries only after losing a worker or the store.
const retry = { initialInterval: '200ms', maximumInterval: '5s' } as const;

/** A call enforces its own timeout. A missed heartbeat is what reveals a dead worker. */
export function callOptions(summary: string, atMostOnce: boolean, silenceMs?: number): ActivityOptions {
  return {
    summary: shortLabel(summary),
    startToCloseTimeout: '2 days',
    heartbeatTimeout: silenceMs ?? HEARTBEAT_TIMEOUT,
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    retry: atMostOnce ? { maximumAttempts: 1 } : retry,
  };
}

/** An idempotent write to the store, tried until it succeeds. */
export function bookkeep<Reply = void>(
  name: 'record' | 'finish' | 'nextLeaseGeneration' | 'fireSchedule' | 'adopt' | 'downtime' | 'isRunOpen',
  request: unknown,
): Promise<Reply> {
  return scheduleActivity<Reply>(name, [request], {
    startToCloseTimeout: '10m',
    heartbeatTimeout: HEARTBEAT_TIMEOUT,
    retry,
  });
}

/** A local activity. It holds its workflow task open, so it has one short try, and an ordinary one does what it leaves. */
export function tryLocally<Reply>(
  name: 'quickCalls' | 'quickRead' | 'finishWhole',
  request: unknown,
  summary?: string,
): Promise<Reply> {
  const payload = keptInline(defaultPayloadConverter.toPayload(request));
  return scheduleLocalActivity<Reply>(name, [RawValue.fromPayload(payload)], {
    summary: summary && shortLabel(summary),
    startToCloseTimeout: '3s',
    retry: { maximumAttempts: 1 },
  });
}
