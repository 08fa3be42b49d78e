import { delaySchema } from '../../schemas/steps/control.js';
import { passOn } from '../outcome.js';
import { defineStep } from '../step-handler.js';

export const delay = defineStep(delaySchema, async ({ params, effects }) => {
  await effects.sleep(params.durationMs);
  return passOn();
});
