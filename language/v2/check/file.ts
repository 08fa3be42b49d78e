// The checker of a whole file. It takes a plan and not YAML, so the same check runs on a file, and again at each start
// on the stored plan, with the tools and children of that moment.
//
// One walk in the order of the run gives every step a type (steps.ts, rules.ts). It hands the names and guards that hold
// down to the expression checker (scope.ts, site.ts), and puts the annotated expressions back in the plan. A value that
// had a finding is `any` from there on, so one mistake gives one finding. Three questions that are not about types are
// then asked of the plan: is each outcome read, is each effect safe, and does each outside name exist.
import type { Plan } from '../../../schemas/plan.js';
import { FILE_KEYS } from '../../../schemas/v2/file.js';
import type { Type } from '../../../schemas/v2/type.js';
import * as types from '../../cel/types.js';
import { NO_SURROUNDINGS, type Surroundings } from '../../typed/finding.js';
import { typesOf } from '../signature.js';
import { idleInUndos, unsafeEffects, writesIn } from './effects.js';
import { loosen, meet, shapeOf } from './meet.js';
import { unheededRejections, unreadOutcomes } from './outcomes.js';
import { knownCodes, unknownReferences } from './references.js';
import { Outline, StepScope } from './scope.js';
import { type Finding, SECRET_HINT, Site, type Walk } from './site.js';
import { checkSteps, noteChoices } from './steps.js';

const { ANY, STRING, TIMESTAMP, objectOf } = types;

const RUN = objectOf({ id: STRING, url: STRING, started_at: TIMESTAMP, subject: STRING, headers: types.HEADERS });

interface Options {
  /** When given, a call to any other workflow is an error. */
  knownWorkflows?: Iterable<string>;
  /** The texts in parts of the file that could not be read. */
  skipped?: string[];
  /** The plans that have been checked in these surroundings, each with its checked copy. */
  checked?: Map<Plan, Plan>;
}

/** A copy of the plan that is annotated for these surroundings, and what is wrong with it there. */
export function checkPlan(plan: Plan, surroundings: Surroundings, options: Options = {}) {
  const copy = JSON.parse(JSON.stringify(plan)) as Plan;
  options.checked?.set(plan, copy);
  return { plan: copy, findings: checkInPlace(copy, surroundings, options) };
}

export function checkInPlace(plan: Plan, surroundings: Surroundings, options: Options): Finding[] {
  const walk = walkOf(plan, surroundings, options);
  checkFile(walk);
  plan.reads = [...new Set(walk.reads.map(([name = '']) => name))];
  const writes = writesIn(surroundings);
  const unread = unreadOutcomes(walk);
  return [
    ...walk.findings,
    ...(unread.length > 0 ? unread : unheededRejections(walk, (step) => writes.writesOf(step, plan).length > 0)),
    ...unsafeEffects(plan, writes),
    ...idleInUndos(plan),
    ...unknownReferences(plan, surroundings, options.knownWorkflows),
  ];
}

/** By id, what a value must be like to stand for a top-level step's, as in a fork. */
export function shapesOfSteps(plan: Plan): Record<string, Type> {
  const walk = walkOf(JSON.parse(JSON.stringify(plan)) as Plan, NO_SURROUNDINGS, {});
  const scope = checkFile(walk);
  return Object.fromEntries(
    plan.steps.map(({ id }) => [id, shapeOf(loosen(scope.lookup(id)?.type ?? ANY, walk.declaredChoices))]),
  );
}

function walkOf(plan: Plan, surroundings: Surroundings, options: Options): Walk {
  const { skipped = [], checked = new Map<Plan, Plan>() } = options;
  const walk: Walk = {
    plan,
    surroundings,
    outline: new Outline(plan.steps),
    findings: [],
    reads: [],
    uses: [],
    errorCode: { kind: 'string', usual: knownCodes(plan) },
    faulty: [...skipped],
    results: [],
    isTentative: false,
    loops: new Map(),
    declaredChoices: new Set(),
    steps: (steps, scope) => checkSteps(walk, steps, scope),
    typesOf(child) {
      // What a child gives may rest on its own tools and children, which may have changed since it was saved.
      const isSettled = !child.v2 || child.v2.returns || checked.has(child);
      if (!isSettled) checkPlan(child, surroundings, { checked });
      const signature = typesOf(checked.get(child) ?? child);
      noteChoices(walk, signature.result);
      return signature;
    },
  };
  return walk;
}

function checkFile(walk: Walk): StepScope {
  const { steps, v2: file = {} } = walk.plan;
  const { input = ANY, returns } = file;
  noteChoices(walk, input);
  const scope = new StepScope(walk.outline)
    .bind('input', { type: input })
    .bind('run', { type: RUN })
    .bind('last_run', { type: objectOf({ 'output?': returns ?? ANY, 'started_at?': TIMESTAMP }) });

  const site = new Site(walk, undefined, file, FILE_KEYS);
  const flow = walk.steps(steps, scope);
  const output = site.check('output', scope, returns);
  const last = steps.at(-1);
  if (output && !flow.ends) walk.results.push({ type: output.type, site, field: ['output'] });
  else if (last && !flow.ends) {
    const ending = new Site(walk, last, {}, {});
    const subject = `The run's result, which is the value of '${last.id}',`;
    if (types.holdsSecret(flow.type))
      ending.report('type_mismatch', ['id'], `${subject} would hold a secret`, SECRET_HINT);
    else if (returns) ending.require(flow.type, returns, ['id'], subject);
    walk.results.push({ type: flow.type, site: ending, field: ['id'] });
  }
  file.resultType = returns ?? meet(walk.results);
  return scope;
}
