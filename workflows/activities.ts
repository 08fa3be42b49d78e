import {
  ActivityCancellationType,
  type ActivityOptions,
  scheduleActivity,
  scheduleLocalActivity,
} from '@temporalio/workflow';
import type { CallOrigin, QuickRead } from '../schemas/calls.js';

const HEARTBEAT_TIMEOUT = '4s';

// Activities return failures as values, so Temporal retries only after losing a worker or the store.
const retry = { initialInterval: '200ms', maximumInterval: '5s' } as const;

/** A call enforces its own timeout. A missed heartbeat is what reveals a dead worker. */
export function callOptions(summary: string, atMostOnce: boolean): ActivityOptions {
  return {
    summary,
    startToCloseTimeout: '2 days',
    heartbeatTimeout: HEARTBEAT_TIMEOUT,
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    retry: atMostOnce ? { maximumAttempts: 1 } : retry,
  };
}

/** Whatever goes wrong here, an ordinary activity makes the read after all. */
export function quickRead(envelope: CallOrigin): Promise<QuickRead> {
  const options = { summary: envelope.step.stepId, startToCloseTimeout: '3s', retry: { maximumAttempts: 1 } } as const;
  return scheduleLocalActivity<QuickRead>('quickRead', [envelope], options).catch(() => ({}));
}

/** An idempotent write to the store, tried until it succeeds. */
export function bookkeep<Reply = void>(
  name: 'record' | 'finish' | 'nextLeaseGeneration' | 'fireSchedule' | 'isRunOpen',
  request: unknown,
): Promise<Reply> {
  return scheduleActivity<Reply>(name, [request], {
    startToCloseTimeout: '10m',
    heartbeatTimeout: HEARTBEAT_TIMEOUT,
    retry,
  });
}
