import type { Parameter } from '../../../schemas/steps/parameter.js';
import { excerpt } from '../../text.js';
import { literal, written, type Use } from '../draft.js';
import type { Report } from '../report.js';

/** Reports an error unless the parameter is absent, an expression or one of its choices. */
export function requireChoice(use: Use, parameter: Parameter<string>, report: Report): void {
  const { choices = [] } = parameter;
  const [found, value] = [written(use, parameter), literal(use, parameter)];
  if (found === undefined || value === undefined || choices.includes(value)) return;
  const hint = report.suggest(value, choices) ?? `Write ${choices.join(' or ')}.`;
  report.add('invalid_parameter', found.place, `'${found.name}' cannot be ${excerpt(value)}`, hint);
}
