import { foreachSchema, parallelSchema, raceSchema } from '../../../schemas/steps/composition.js';
import { stepsOf, written, type Draft, type Use } from '../draft.js';
import { under } from '../sub-steps.js';
import { isRead } from './connectors.js';

export function checkFanOuts(draft: Draft): void {
  const { report } = draft;
  for (const step of stepsOf(draft, foreachSchema)) {
    if (step.step.children || written(step, foreachSchema.parameters.type)) continue;
    report.add(
      'implicit_parallel',
      step.place,
      "With no 'sub_step_type', each item goes to a 'parallel' of 3 model calls",
    );
  }
  for (const step of stepsOf(draft, parallelSchema, raceSchema)) {
    const worker = step.subSteps.find(({ prefix }) => prefix === 'sub_param_');
    if (worker?.type === 'llm_call' && !worker.hasRole) {
      report.add('missing_role', step.place, `A '${step.type}' of model calls fails with neither workers nor a role`);
    }
    const effect = step.schema === raceSchema ? step.subSteps.find(hasSideEffect) : undefined;
    if (effect) {
      const message = `Every racer's '${effect.type}' may take effect, though only one result is kept`;
      report.add('race_side_effects', effect.place, message);
    }
  }
  for (const step of draft.steps.filter(({ schema }) => schema?.runsChildren)) {
    const families = step.schema === parallelSchema ? ['sub_param_', 'vote_param_'] : ['sub_param_'];
    for (const family of families.filter((prefix) => !step.subSteps.some((use) => use.prefix === prefix))) {
      const [first] = under(family, step.parameters).values();
      const hint = family === 'vote_param_' ? "Add 'vote_step_type: vote'." : 'Give the children their own parameters.';
      if (first) report.add('ignored_key', first.keyPlace, 'The step makes no sub-step that would take this', hint);
    }
  }
}

function hasSideEffect(use: Use): boolean {
  if (use.type.endsWith('connector_call')) return !isRead(use);
  return ['tool_call', 'notify', 'lease', 'self_reschedule'].includes(use.type);
}
