import { notifySchema } from '../../schemas/steps/human.js';
import { failedCall, invalidStep, succeed } from '../outcome.js';
import { defineStep } from '../step-handler.js';

export const notify = defineStep(
  notifySchema,
  async ({ params: { deliveryTarget: target, interaction, template }, effects }) => {
    if (target === undefined) return invalidStep("notify needs 'delivery_target_id'");
    if ((interaction === undefined) === (template === undefined)) {
      return invalidStep("notify needs exactly one of 'interaction_spec' and 'interaction_template_spec'");
    }
    const result = await effects.tryCall(
      'notify',
      { target, notice: { kind: 'message', interaction, template } },
      { writes: true },
    );
    // A chat service that is down does not fail a run, but a target that does not exist is the author's mistake.
    if (!result.ok && result.failure.code === 'UNKNOWN_DELIVERY_TARGET') return failedCall(result.failure);
    if (!result.ok) effects.emit({ type: 'notification.failed', target, message: result.failure.message });
    return succeed('accepted', { annotations: { notification_status: 'accepted' } });
  },
);
