import { conditionalSchema, switchSchema } from '../../../schemas/steps/control.js';
import { humanApprovalSchema } from '../../../schemas/steps/human.js';
import { segments } from '../../expression/syntax.js';
import { excerpt } from '../../text.js';
import { branchKeysOf } from '../branch-keys.js';
import { keyPlaceOf, literal, stepsOf, written, type Draft, type DraftStep } from '../draft.js';
import type { Report } from '../report.js';
import { under } from '../sub-steps.js';
import { textOf } from '../tree.js';

export function checkBranches({ steps, report }: Draft): void {
  for (const step of steps) {
    const targets = new Map(step.step.branches?.map(({ key, target }) => [key, target]));
    const place = keyPlaceOf(step, 'branches');
    if (step.schema === switchSchema && !targets.has('_default')) {
      report.add('missing_default_branch', place, "A 'switch' needs a '_default' branch");
    }
    if (step.schema === conditionalSchema && !targets.has('_default')) {
      const missing = ['true', 'false'].filter((key) => !targets.has(key)).join("' or '");
      if (missing) report.add('missing_branch', place, `There is no branch for '${missing}', so the run just goes on`);
    }
    if (step.schema === switchSchema || step.schema === conditionalSchema) checkBranchParameters(step, targets, report);
    checkKeys(step, report);
  }
}

function checkKeys(step: DraftStep, report: Report): void {
  const branches = step.routes.filter(({ kind }) => kind === 'branch');
  const { keys } = branchKeysOf(step);
  if (branches.length === 0 || keys === undefined) return;
  if (keys.length === 0) {
    const message = `This '${step.type}' step gives no branch key, so its branches are never taken`;
    report.add('unused_branch', keyPlaceOf(step, 'branches'), message, "Use 'next', or branch in a 'switch' after it.");
    return;
  }
  const rejectionFails =
    step.schema === humanApprovalSchema && literal(step, humanApprovalSchema.parameters.onReject) === 'fail';
  for (const { key = '', place } of branches) {
    if (key === 'false' && rejectionFails) {
      const message = "A rejection fails the step, so the branch 'false' is never taken";
      report.add('unused_branch', place, message, "Add the parameter 'on_reject: continue'.");
    } else if (key !== '_default' && !keys.includes(key)) {
      const hint = report.suggest(key, keys) ?? `Its keys are ${keys.join(', ')}.`;
      report.add('unused_branch', place, `The step never gives the branch key ${excerpt(key)}`, hint);
    }
  }
}

function checkBranchParameters(step: DraftStep, targets: Map<string, string>, report: Report): void {
  for (const [key, { value, place }] of under('branch.', step.parameters)) {
    if (textOf(value).trim() === (targets.get(key) ?? targets.get('_default'))) continue;
    const message = `The target of ${excerpt(`branch.${key}`)} is ignored: only 'branches' routes`;
    report.add('ignored_value', place, message, "Name the target under 'branches'.");
  }
}

export function checkConditions(draft: Draft): void {
  for (const step of stepsOf(draft, conditionalSchema)) {
    const condition = written(step, conditionalSchema.parameters.condition);
    if (condition === undefined) {
      draft.report.add('missing_parameter', step.place, "A 'conditional' needs a 'condition'");
      continue;
    }
    const outsideExpressions = Array.from(segments(condition.text), (part) => ('text' in part ? part.text : 'x'));
    if (/[=!<>]=|\s[<>]\s|\w[<>]\d|&&|\|\|/.test(outsideExpressions.join(''))) {
      const message = 'The condition is looked for in the input as text; its operator is not evaluated';
      draft.report.add('keyword_condition', condition.place, message);
    }
  }
}
