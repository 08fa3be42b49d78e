import { slipsBetween } from '../field-slips.js';
import type { Checker, Typed } from './typed.js';

/** For `? :`, `orValue` and `merge`: an object that is written out must not misspell a field of the one that it meets. */
export function checkMeeting(checker: Checker, a: Typed, b: Typed): void {
  const [written, other] = b.term.kind === 'object' ? [b, a] : [a, b];
  if (written.term.kind !== 'object') return;
  const slip = Array.from(slipsBetween(other.type, written.type)).find(({ mayBeMeant }) => !mayBeMeant);
  if (!slip) return;
  const { path, meant } = slip;
  const key = written.term.args.find((arg, at) => at % 2 === 0 && arg.kind === 'literal' && arg.value === path[0]);
  checker.report(
    'unknown_field',
    key ?? written.term,
    `This object has the field '${path.at(-1)}', and ${checker.quote(other.term)} has '${meant}'.`,
    `Did you mean '${meant}'? If they are two fields, give '${meant}' here too.`,
  );
}
