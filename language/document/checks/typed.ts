import { checkTypes } from '../../typed/check.js';
import { NO_SURROUNDINGS } from '../../typed/finding.js';
import type { Draft } from '../draft.js';
import { nodeAt } from '../tree.js';

export function checkTypedSteps({ plan, root, steps, stepsById, options, report }: Draft): void {
  if (!plan.pure && !steps.some(({ step }) => step.typed)) return;
  const { surroundings = NO_SURROUNDINGS, scenarios } = options;
  const findings = checkTypes(plan, { surroundings, scenarios, suggest: report.suggest.bind(report) });
  for (const { code, stepId, field, message, hint, isError } of findings) {
    const owner = stepsById.get(stepId ?? '')?.node ?? root;
    // What is missing is reported at the nearest thing that is written.
    const written = field.map((_, depth) => nodeAt(owner, ...field.slice(0, depth + 1))).findLast(Boolean) ?? owner;
    report.add(code, { at: written.at, stepId, field: field.join('.') }, message, hint, isError ? 'error' : undefined);
  }
}
