import { emitSchema } from '../../schemas/steps/control.js';
import { passOn } from '../outcome.js';
import { defineStep } from '../step-handler.js';

export const emit = defineStep(emitSchema, ({ step, params, input, effects }) => {
  const { executionId, stepId } = effects.ref;
  const payload = step.parameters.payload === '$input' ? input : (params.payload ?? input);
  effects.emit({ type: 'emitted', executionId, stepId, name: params.eventType, payload });
  return passOn({ annotations: { 'emit.event_type': params.eventType, 'emit.payload': payload } });
});
