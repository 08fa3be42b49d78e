import { assignSchema } from '../../schemas/steps/data.js';
import { passOn, succeed } from '../outcome.js';
import { defineStep } from '../step-handler.js';

// Tested as written, so that an interpolated `$9.50` stays a price.
const MEANS_THE_INPUT = /^\$(?!\$?\{)/;

export const assign = defineStep(assignSchema, ({ step, params }) => {
  const written = step.parameters.value;
  const details = { assignTo: params.target };
  return typeof written === 'string' && MEANS_THE_INPUT.test(written)
    ? passOn(details)
    : succeed(params.value ?? '', details);
});
