import { dynamicWorkflowSchema, workflowCallSchema } from '../../../schemas/steps/composition.js';
import { excerpt } from '../../text.js';
import { hasExpression, usesOf, written, type Draft } from '../draft.js';
import { requireChoice } from './choices.js';

const { workflow, lifecycle } = workflowCallSchema.parameters;

export function checkWorkflowCalls(draft: Draft): void {
  const { report, options, plan } = draft;
  const known = options.knownWorkflows && new Set(options.knownWorkflows).add(plan.name);
  for (const call of usesOf(draft, workflowCallSchema)) {
    requireChoice(call, lifecycle, report);
    const target = written(call, workflow);
    const name = target?.text.trim() ?? '';
    if (target === undefined) {
      const hint = `Add the parameter '${call.prefix}workflow'.`;
      report.add('invalid_parameter', call.place, 'There is no workflow to call', hint);
    } else if (known && !known.has(name) && !hasExpression(name)) {
      report.add(
        'unknown_workflow',
        target.place,
        `There is no workflow ${excerpt(name)}`,
        report.suggest(name, known),
      );
    }
  }
  for (const { place } of options.generated ? usesOf(draft, dynamicWorkflowSchema) : []) {
    report.add('unsupported_feature', place, "A generated workflow cannot use 'dynamic_workflow'");
  }
}
