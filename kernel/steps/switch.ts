import { upper } from '../../language/text.js';
import { switchSchema } from '../../schemas/steps/control.js';
import { passOn } from '../outcome.js';
import { defineStep } from '../step-handler.js';

const PREFIX = 'branch.';
const DEFAULT = '_default';

export const switchStep = defineStep(switchSchema, ({ step, params, input }) => {
  const subject = upper(params.on ?? input.trim());
  const written = Object.keys(step.parameters).filter((name) => name.startsWith(PREFIX));
  const keys = [...written.map((name) => name.slice(PREFIX.length)), ...(step.branches ?? []).map(({ key }) => key)];
  const equal = keys.find((key) => upper(key) === subject);
  return passOn({ branchKey: equal ?? keys.find((key) => key !== DEFAULT && subject.includes(upper(key))) ?? DEFAULT });
});
