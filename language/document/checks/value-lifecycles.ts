import { excerpt } from '../../text.js';
import { keyPlaceOf, placeOf, type Draft } from '../draft.js';

const RESERVED = /^(input$|(steps|workflow\.usage|workflow_call)(\.|$))/;

export function checkValueLifecycles({ steps, stepsById, options, report }: Draft): void {
  for (const step of steps) {
    const names = step.step.releaseAfterSuccess;
    if (names === undefined) continue;
    const whole = keyPlaceOf(step, 'value_lifecycle');
    const code = 'invalid_value_lifecycle';
    if (options.generated)
      report.add('unsupported_feature', whole, "A generated workflow cannot use 'value_lifecycle'");
    if (step.parent) report.add(code, whole, 'A child cannot release variables', 'Move it to a top-level step.');
    if (names.length === 0) report.add(code, whole, 'There are no variables to release');

    const seen = new Set<string>();
    for (const [index, name] of names.entries()) {
      const place = placeOf(step, 'value_lifecycle', 'release_variables_after_success', index);
      if (name === '') report.add(code, place, 'The name of a variable to release is blank');
      else if (seen.has(name)) report.add(code, place, `${excerpt(name)} is listed twice`);
      else if (stepsById.has(name) || RESERVED.test(name)) {
        report.add(code, place, `${excerpt(name)} is set by the run itself, and cannot be released`);
      }
      seen.add(name);
    }
  }
}
