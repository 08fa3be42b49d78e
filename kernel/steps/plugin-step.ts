import type { StepSchema } from '../../schemas/steps/step-schema.js';
import { succeed } from '../outcome.js';
import { defineStep } from '../step-handler.js';

const DEFAULT_TIMEOUT_MS = 360_000;

const pluginSchema: StepSchema = {
  type: 'plugin',
  category: 'integration',
  description: 'A step type that a plug-in adds.',
  parameters: {},
};

export const pluginStep = defineStep(
  pluginSchema,
  async ({ step, parameters, input, effects }) => {
    const request = { type: step.type, input, parameters, timeoutMs: step.timeoutMs ?? DEFAULT_TIMEOUT_MS };
    const { output, branchKey, annotations } = await effects.call('pluginStep', request, { writes: true });
    effects.noteSideEffect();
    return succeed(output, { branchKey, annotations });
  },
  { sideEffect: true },
);
