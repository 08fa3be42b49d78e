import { condition, continueAsNew, defineSignal, setHandler, workflowInfo } from '@temporalio/workflow';
import { type FireArguments, type FireRequest, RUN_ENDED_SIGNAL } from '../schemas/schedules.js';
import { bookkeep } from './activities.js';

const PLANNED_TIME = { name: 'TemporalScheduledStartTime', type: 'DATETIME' } as const;
const LONGEST_HISTORY = 2000;

/** One fire of a schedule. Temporal sees an overlap while this is open, so unless that is allowed it lasts as the run does. */
export async function scheduleFire(fire: FireArguments): Promise<void> {
  let hasEnded = false;
  setHandler(defineSignal(RUN_ENDED_SIGNAL), () => void (hasEnded = true));

  const { typedSearchAttributes, startTime, workflowId } = workflowInfo();
  const plannedAtMs = (typedSearchAttributes.get(PLANNED_TIME) ?? startTime).getTime();
  const request: FireRequest = { ...fire, plannedAtMs, workflowId };
  const awaitedRunId = fire.awaitedRunId ?? (await bookkeep<string | undefined>('fireSchedule', request));
  if (awaitedRunId === undefined) return;

  // The run signals its end. Asking as well means that no lost signal can block a schedule for good.
  while (!hasEnded && (await bookkeep<boolean>('isRunOpen', awaitedRunId))) {
    if (workflowInfo().historyLength > LONGEST_HISTORY)
      await continueAsNew<typeof scheduleFire>({ ...fire, awaitedRunId });
    await condition(() => hasEnded, '1 hour', { summary: 'the end of the run' });
  }
}
