import { applyTransform, resolveOp, TransformError } from '../../language/transform/transform.js';
import { transformSchema } from '../../schemas/steps/data.js';
import { writtenText } from '../dispatch.js';
import { fail, succeed } from '../outcome.js';
import { defineStep } from '../step-handler.js';
import { typedTransform } from '../typed/steps.js';

// All runs share one thread, so a transform that could hold it for long is made elsewhere.
const LARGEST_INLINE_INPUT = 128 * 1024;
const MOST_INLINE_LOOPS = 8;
const WORK_PER_LOOP = 4;

export const transform = defineStep(
  transformSchema,
  async ({ step, params, parameters, input, effects }) => {
    if (step.typed?.type === 'transform') return typedTransform(step.typed.op, effects);
    const loops = params.template?.match(/\b(?:for|while)\b/g)?.length ?? 0;
    if (input.length > LARGEST_INLINE_INPUT || loops > MOST_INLINE_LOOPS)
      return succeed(await effects.call('transform', { input, parameters }));

    effects.host.spend(loops * WORK_PER_LOOP);
    try {
      return succeed(applyTransform(input, parameters));
    } catch (error) {
      if (error instanceof TransformError) return fail('TRANSFORM_FAILED', error.message);
      throw error;
    }
  },
  {
    keepsRaw: (name, step, isSubStep) =>
      name === 'template' && !isSubStep && resolveOp(writtenText(step.parameters.op) ?? '') === 'template',
  },
);
