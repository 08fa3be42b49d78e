import { containsIgnoringCase } from '../../language/text.js';
import { conditionalSchema } from '../../schemas/steps/control.js';
import { passOn } from '../outcome.js';
import { defineStep } from '../step-handler.js';

export const conditional = defineStep(conditionalSchema, ({ params: { condition = 'default' }, input }) => {
  const isDecided = /^(true|false|1|0)$/i.test(condition.trim());
  const holds = isDecided ? /true|1/i.test(condition) : containsIgnoringCase(input, condition);
  return passOn({ branchKey: String(holds) });
});
