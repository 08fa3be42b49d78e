import { checkpointSchema } from '../../schemas/steps/control.js';
import { passOn } from '../outcome.js';
import { defineStep } from '../step-handler.js';

export const checkpoint = defineStep(checkpointSchema, ({ step, params }) =>
  passOn({ annotations: { 'checkpoint.name': params.name ?? step.id } }),
);
