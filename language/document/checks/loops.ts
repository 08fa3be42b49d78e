import { whileSchema } from '../../../schemas/steps/control.js';
import { parseInteger } from '../../../schemas/steps/parameter.js';
import { stepsOf, written, type Draft } from '../draft.js';
import { clamp } from '../policies.js';

const { step, condition, maxIterations } = whileSchema.parameters;

export function checkLoops(draft: Draft): void {
  const { report } = draft;
  for (const loop of stepsOf(draft, whileSchema)) {
    const bound = written(loop, maxIterations);
    const passes = parseInteger(bound?.text) ?? 0;
    if (bound === undefined) {
      if (!written(loop, condition))
        report.add('invalid_loop', loop.place, "A 'while' needs 'condition' or 'max_iterations'");
    } else if (passes <= 0) {
      report.add('invalid_loop', bound.place, "'max_iterations' must be a literal whole number above 0");
    } else if (maxIterations.range) clamp(passes, maxIterations.range, bound.place, report);

    const blank = written(loop, step) ? undefined : loop.parameters.get('step');
    if (blank) report.add('invalid_loop', blank.keyPlace, "'step' is blank", 'Name a step type, or remove it.');
  }
}
