import { guardSchema } from '../../../schemas/steps/data.js';
import type { Parameter } from '../../../schemas/steps/parameter.js';
import { compileRegex, RegexError } from '../../regex.js';
import { hasExpression, literal, usesOf, written, type Draft } from '../draft.js';

const { check, pattern, max, keyword, onFail, branchTarget } = guardSchema.parameters;
const NEEDED = new Map<string | undefined, Parameter>([
  ['regex', pattern],
  ['max_length', max],
  ['contains', keyword],
]);

export function checkGuards(draft: Draft): void {
  const { report } = draft;
  for (const use of usesOf(draft, guardSchema)) {
    const kind = literal(use, check);
    const needed = NEEDED.get(kind);
    if (needed && !written(use, needed)) {
      report.add('missing_parameter', use.place, `The check '${kind}' fails without '${use.prefix}${needed.names[0]}'`);
    }

    const [action, target] = [literal(use, onFail), written(use, branchTarget)];
    if (action === 'branch' && !target) {
      report.add('missing_target', use.place, 'There is no step to branch to', "Add 'branch_target'.");
    } else if (action !== undefined && action !== 'branch' && target) {
      report.add('ignored_key', target.keyPlace, "'branch_target' is never used", "Add 'on_fail: branch'.");
    }

    const source = written(use, pattern);
    if (kind !== 'regex' || source === undefined || hasExpression(source.text)) continue;
    try {
      compileRegex(source.text);
    } catch (error) {
      if (!(error instanceof RegexError)) throw error;
      report.add('invalid_regex', source.place, `Invalid pattern: ${error.message}`);
    }
  }
}
