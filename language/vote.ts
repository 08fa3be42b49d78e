import { z } from 'zod';
import { voteSchema } from '../schemas/steps/composition.js';
import { parseInteger, readParameters } from '../schemas/steps/parameter.js';
import { isBlank } from './text.js';

export class VoteRuleError extends Error {
  override readonly name = 'VoteRuleError';
}

export interface Candidate {
  id: string;
  ok: boolean;
  text: string;
  branchKey?: string;
  annotations?: Record<string, string>;
}

type Label = 'approve' | 'reject' | 'abstain' | 'unspecified';
type Verdict = 'agreed' | 'rejected' | 'inconclusive';
type Labelled = Candidate & { label: Label };
type Params = ReturnType<typeof readParameters<typeof voteSchema.parameters>>;
type Judge = (count: (label: Label) => number, total: number) => Verdict;

export interface VoteRule {
  mode: string;
  labelOf(candidate: Candidate): Label;
  /** Absent when finding a winner is what decides. */
  judge?: Judge;
  wins(candidate: Labelled): boolean;
  branchKeys: Record<Verdict, string>;
}

const WORDS: [Label, string[]][] = [
  ['approve', ['approve', 'approved', 'agree', 'agreed', 'true', 'success', 'yes']],
  ['reject', ['reject', 'rejected', 'false', 'failure', 'failed', 'no']],
  ['abstain', ['abstain', 'skip', 'neutral']],
];

const labelFor = (text = ''): Label =>
  WORDS.find(([, words]) => words.includes(text.trim().toLowerCase()))?.[0] ?? 'unspecified';
const agreedIf = (holds: boolean): Verdict => (holds ? 'agreed' : 'rejected');
const keyword = (text: string) => text.toLowerCase().replaceAll('-', '_');

function pick<T>(parameter: string, written: string, options: Record<string, () => T>): T {
  const option = Object.entries(options).find(([name]) => name === keyword(written));
  return option ? option[1]() : refuse(`${parameter} '${written}' is not one of ${Object.keys(options).join(', ')}`);
}

function refuse(reason: string): never {
  throw new VoteRuleError(`invalid vote rule: ${reason}`);
}

export function readVoteRule(parameters: Record<string, string>): VoteRule {
  const params = readParameters(voteSchema.parameters, parameters);
  const judge = pick<Judge | undefined>('rule_mode', params.mode, {
    majority: () => (count, total) =>
      count('approve') > total / 2 ? 'agreed' : count('reject') > total / 2 ? 'rejected' : 'inconclusive',
    all: () => (count, total) => agreedIf(count('approve') === total),
    quorum: () => quorum(params),
    label_count_constraints: () => constraints(params),
    predicate: () => undefined,
  });
  const byPolicy = pick<VoteRule['wins']>('winner_policy', params.winnerPolicy, {
    first_approved:
      () =>
      ({ label }) =>
        label === 'approve',
    first_success:
      () =>
      ({ ok }) =>
        ok,
    first: () => () => true,
  });
  const branchKeys = { agreed: params.onAgreed, rejected: params.onRejected, inconclusive: params.onInconclusive };
  return {
    mode: keyword(params.mode),
    labelOf: labelling(params),
    judge,
    wins: judge ? byPolicy : predicate(params),
    branchKeys,
  };
}

export function decide(rule: VoteRule, candidates: Candidate[]) {
  const labelled = candidates.map((candidate) => ({ ...candidate, label: rule.labelOf(candidate) }));
  const counts = new Map<Label, number>();
  for (const { label } of labelled) counts.set(label, (counts.get(label) ?? 0) + 1);
  const count = (label: Label) => counts.get(label) ?? 0;

  const winner = labelled.find((candidate) => rule.wins(candidate));
  const verdict = rule.judge?.(count, labelled.length) ?? agreedIf(winner !== undefined);
  const reason = `${rule.mode}: ${count('approve')} of ${labelled.length} approve, ${count('reject')} reject`;
  return { verdict, winner: verdict === 'agreed' ? winner : undefined, reason, counts };
}

function labelling({ labelSource, labelField }: Params): VoteRule['labelOf'] {
  return pick<VoteRule['labelOf']>('label_source', labelSource, {
    success:
      () =>
      ({ ok }) =>
        ok ? 'approve' : 'reject',
    branch_key:
      () =>
      ({ branchKey }) =>
        labelFor(branchKey),
    // A model's verdict is its first word: "Approve. The change is safe."
    output:
      () =>
      ({ text }) =>
        labelFor(/[a-z]+/i.exec(text)?.[0]),
    annotation: () => {
      const field = labelField ?? refuse('label_source annotation needs label_field');
      return ({ annotations = {} }) => labelFor(Object.hasOwn(annotations, field) ? annotations[field] : '');
    },
  });
}

function quorum({ quorumCount, quorumRatio }: Params): Judge {
  if (quorumCount !== undefined) {
    const needed = parseInteger(quorumCount) ?? 0;
    return needed > 0
      ? (count) => agreedIf(count('approve') >= needed)
      : refuse('quorum_count must be a positive integer');
  }
  const ratio = Number(quorumRatio ?? refuse('quorum needs quorum_count or quorum_ratio'));
  if (!(ratio > 0 && ratio <= 1)) refuse('quorum_ratio must be above 0 and at most 1');
  // The margin keeps 25 x 0.28 from rounding up to 8.
  return (count, total) => agreedIf(count('approve') >= Math.ceil(total * ratio - 1e-9));
}

const boundSchema = z.coerce.number().int().nonnegative().nullish();
const constraintsSchema = z.array(z.object({ label: z.string(), min_count: boundSchema, max_count: boundSchema }));

function constraints(params: Params): Judge {
  const written = [
    { label: 'approve', min_count: params.minApprove, max_count: params.maxApprove },
    { label: 'reject', min_count: params.minReject, max_count: params.maxReject },
    { label: 'abstain', min_count: params.minAbstain, max_count: params.maxAbstain },
  ].filter(({ min_count, max_count }) => (min_count ?? max_count) !== undefined);
  const parsed = constraintsSchema.safeParse([written, parseConstraints(params.constraints)].flat());
  if (!parsed.success) refuse('each constraint needs a label, and counts that are non-negative integers');
  if (parsed.data.length === 0) refuse('label_count_constraints needs at least one constraint');

  const bounds = parsed.data.map(({ label, min_count, max_count }) => ({
    label: labelFor(label),
    min: min_count ?? 0,
    max: max_count ?? Infinity,
  }));
  if (bounds.some(({ min, max }) => min > max)) refuse('a minimum count is above its maximum');
  return (count) => agreedIf(bounds.every(({ label, min, max }) => count(label) >= min && count(label) <= max));
}

function parseConstraints(text = '[]'): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return refuse('count_constraints is not JSON');
  }
}

function predicate({ predicate: id }: Params): VoteRule['wins'] {
  const name = keyword(id ?? refuse('predicate needs predicate_id'));
  if (name === 'non_empty_output') return ({ ok, text }) => ok && !isBlank(text);
  if (!name.startsWith('exact_label:')) refuse(`unknown predicate '${id}'`);
  const wanted = labelFor(name.slice('exact_label:'.length));
  return ({ label }) => label === wanted;
}
