import { parallelSchema } from '../../schemas/steps/composition.js';
import type { ParamsOf } from '../../schemas/steps/parameter.js';
import { embed, failureAmong, fanOut, joinText, widthOf, type Piece } from '../fan-out.js';
import { runChildren, runSubStep, subParameters } from '../nesting.js';
import { succeed, titleCase, type Failure, type Outcome } from '../outcome.js';
import { defineStep, type StepContext } from '../step-handler.js';
import { workersOf } from '../workers.js';
import { ruleFrom } from './vote.js';

type Context = StepContext<ParamsOf<typeof parallelSchema.parameters>>;

const VOTE_PREFIX = 'vote_param_';

export const parallel = defineStep(parallelSchema, async (context) => {
  const { step, params, parameters, effects } = context;
  if (params.voteType === 'vote') ruleFrom(subParameters({ parameters }, VOTE_PREFIX));

  const { count, idOf, run } = step.children ? childrenOf(context) : workersOf(context, 'sub');
  const { pieces } = await fanOut(effects, {
    count,
    width: widthOf(params),
    run,
    keepsAnnotations: params.voteType !== undefined,
  });
  const failure = failureAmong(pieces, 'one or more parallel workers failed', idOf);
  if (params.voteType !== undefined) return vote(context, params.voteType, pieces, idOf, failure);

  const annotations = { 'parallel.used_vote': 'false' };
  if (failure) return { ...failure, annotations };
  if (params.output !== 'json') return succeed(joinText(pieces), { annotations });
  const entries = [...pieces].map(
    ([index, { text }]) => (step.children ? `${JSON.stringify(idOf(index))}:` : '') + embed(text),
  );
  return succeed(step.children ? `{${entries.join(',')}}` : `[${entries.join(',')}]`, { annotations });
});

function childrenOf(context: Context) {
  const children = (context.step.children ?? []).filter((child) => !child.isCompensation);
  const idOf = (index: number) => children[index]?.id ?? '';
  const run = (index: number, isCancelled: () => boolean) => {
    const steps = children.slice(index, index + 1);
    return runChildren(context, {
      suffix: `sub_${index}`,
      steps,
      input: context.input,
      keepsIds: true,
      concurrent: true,
      isCancelled,
    });
  };
  return { count: children.length, idOf, run };
}

async function vote(
  context: Context,
  type: string,
  pieces: Map<number, Piece>,
  idOf: (index: number) => string,
  workerFailure?: Failure,
): Promise<Outcome> {
  const { step, effects } = context;
  const candidates = [...pieces].map(([index, { failure, ...piece }]) => ({ id: idOf(index), ok: !failure, ...piece }));
  // The vote sub-step finds them here.
  effects.remember('candidates', () => candidates);
  const decided = await runSubStep(context, {
    suffix: 'vote',
    type,
    input: joinText(pieces),
    parameters: subParameters(step, VOTE_PREFIX),
  });
  const annotations = {
    ...decided.annotations,
    'parallel.used_vote': 'true',
    'parallel.vote_step_id': `${step.id}_vote`,
    'parallel.workers_success': titleCase(!workerFailure),
  };
  return decided.ok && workerFailure
    ? { ...workerFailure, output: decided.output, branchKey: decided.branchKey, annotations }
    : { ...decided, annotations };
}
