import { selfRescheduleSchema } from '../../schemas/steps/integration.js';
import { subParameters } from '../nesting.js';
import { invalidStep, succeed } from '../outcome.js';
import { defineStep } from '../step-handler.js';

export const selfReschedule = defineStep(selfRescheduleSchema, async ({ params, parameters, input, effects }) => {
  const { scheduleId, cron, workflow, scope, timezone, displayName, revisionId } = params;
  if (scheduleId === undefined || cron === undefined || workflow === undefined) {
    return invalidStep("self_reschedule needs 'schedule_id', 'cron_expression' and 'workflow_name'");
  }
  const ownScope = effects.state.start.run.scope;
  if (scope !== undefined && scope !== ownScope)
    return invalidStep(`scope_id must be the run's own scope, '${ownScope}'`);

  const settings = { cron, workflow, timezone, displayName, revisionId, prompt: params.prompt ?? input };
  const request = {
    scheduleId,
    ...settings,
    enabled: params.enabled.toLowerCase() === 'true',
    headers: subParameters({ parameters }, 'header.'),
  };
  const { commandId } = await effects.call('schedule', request, { writes: true });
  return succeed(scheduleId, {
    annotations: { schedule_id: scheduleId, command_id: commandId, correlation_id: commandId, ack_stage: 'accepted' },
  });
});
