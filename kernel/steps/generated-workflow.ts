import { dynamicWorkflowSchema, workflowYamlValidateSchema } from '../../schemas/steps/composition.js';
import { fail, passOn, StepError, succeed } from '../outcome.js';
import { defineStep } from '../step-handler.js';

const FENCE = '```';
const fenced = (yaml: string) => `${FENCE}yaml\n${yaml}\n${FENCE}`;
const invalid = (details: string, output?: string) =>
  fail('INVALID_WORKFLOW_YAML', `Invalid workflow YAML: ${details}`, { output });

export const workflowYamlValidate = defineStep(workflowYamlValidateSchema, async ({ input, effects }) => {
  const yaml = lastYamlBlock(input);
  const compiled = await effects.call('compile', { yaml });
  if ('plan' in compiled) return succeed(fenced(yaml));
  const details = compiled.errors.join('; ');
  const request = 'Reply with the whole corrected workflow in one yaml fence.';
  return invalid(details, `Previous workflow draft:\n${fenced(yaml)}\n\nValidation error:\n${details}\n\n${request}`);
});

export const dynamicWorkflow = defineStep(dynamicWorkflowSchema, async ({ params, input, effects }) => {
  const compiled = await effects.call('compile', { yaml: lastYamlBlock(input) });
  if ('errors' in compiled) return invalid(compiled.errors.join('; '));
  effects.state.redefinition = { plan: compiled.plan, input: params.originalInput };
  return passOn();
});

function lastYamlBlock(text: string): string {
  const opening = /```ya?ml[^\S\n]*\n/gi;
  let block = '';
  while (opening.test(text)) {
    const end = text.indexOf(FENCE, opening.lastIndex);
    if (end < 0) break;
    block = text.slice(opening.lastIndex, end).trim();
    opening.lastIndex = end + FENCE.length;
  }
  if (block === '') throw new StepError(fail('NO_WORKFLOW_YAML', 'No workflow YAML found in input.'));
  return block;
}
