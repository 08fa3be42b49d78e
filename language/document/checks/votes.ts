import { voteSchema } from '../../../schemas/steps/composition.js';
import { excerpt } from '../../text.js';
import { readVoteRule, VoteRuleError } from '../../vote.js';
import { hasExpression, literal, stepsOf, usesOf, written, type Draft, type Use } from '../draft.js';
import type { Report } from '../report.js';
import { textOf } from '../tree.js';

const { mode, labelSource, onAgreed, onRejected, onInconclusive } = voteSchema.parameters;

export function checkVotes(draft: Draft): void {
  const { report } = draft;
  for (const vote of usesOf(draft, voteSchema)) {
    if (!hasValidRule(vote, report)) continue;
    if (literal(vote, labelSource)?.toLowerCase() !== 'success' || literal(vote, mode)?.toLowerCase() === 'predicate')
      continue;
    const message =
      vote.prefix === ''
        ? 'The vote counts every candidate as approving, whatever it says, and picks the first'
        : 'The vote counts which workers succeeded, not what they said, and one failed worker fails the step anyway';
    report.add('vote_on_success', vote.place, message);
  }
  for (const vote of stepsOf(draft, voteSchema)) {
    const keys = vote.step.branches?.map(({ key }) => key) ?? [];
    for (const renamed of [onAgreed, onRejected, onInconclusive].flatMap((key) => written(vote, key) ?? [])) {
      const key = renamed.text.trim();
      if (keys.includes(key) || hasExpression(key)) continue;
      const hint = report.suggest(key, keys) ?? "Add it under 'branches'.";
      report.add('invalid_vote_rule', renamed.place, `${excerpt(key)} is not a key of 'branches'`, hint);
    }
  }
}

/** A rule that holds an expression is left for the run to judge. */
function hasValidRule(vote: Use, report: Report): boolean {
  const entries = Array.from(vote.parameters, ([name, { value }]) => [name, textOf(value)] as const);
  if (entries.some(([, text]) => hasExpression(text))) return true;
  try {
    readVoteRule(Object.fromEntries(entries));
    return true;
  } catch (error) {
    if (!(error instanceof VoteRuleError)) throw error;
    report.add('invalid_vote_rule', written(vote, mode)?.place ?? vote.place, `Invalid vote rule: ${error.message}`);
    return false;
  }
}
