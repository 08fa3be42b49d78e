// A loop's `state` is what `with` gives or what `next` gives, and `next` may read the state. So the body is checked again
// with the two joined until the type stops growing, and only the findings of that last try count.
import type { PlanStep } from '../../../schemas/plan.js';
import type { Type } from '../../../schemas/v2/type.js';
import { checkText } from '../../cel/check-text.js';
import * as types from '../../cel/types.js';
import { loosen, meet } from './meet.js';
import type { Rule, SiteOf } from './rule.js';
import type { StepScope } from './scope.js';
import type { Flow } from './site.js';

const { ANY, NEVER, NULL } = types;
const MOST_TRIES = 8;

interface Carried {
  state: Type;
  collected: Type;
}

export const repeat: Rule<'repeat'> = (site, scope) => {
  const { walk, step } = site;
  const first = loosen(site.check('with', scope)?.type ?? NULL, walk.declaredChoices);
  const { isTentative, findings, faulty, results } = walk;
  const marks = [findings, faulty, results].map((list) => [list, list.length] as const);
  const tryWith = (carried: Carried, tentatively: boolean) => {
    for (const [list, length] of marks) list.length = length;
    walk.isTentative = tentatively;
    return checkPass(site, scope, first, carried);
  };

  // An inner loop goes on from where it got to in the outer one's last try, or nesting would cost exponential time.
  const known = walk.loops.get(step);
  let carried = { state: types.join(first, known?.state ?? NEVER), collected: known?.collected ?? NEVER };
  let pass = tryWith(carried, true);
  for (let tries = 1; !isSame(pass.carried, carried) && tries < MOST_TRIES; tries++)
    pass = tryWith((carried = pass.carried), true);

  const settles = isSame(pass.carried, carried);
  walk.loops.set(step, (carried = settles ? carried : { state: ANY, collected: ANY }));
  if (!settles || (!isTentative && marks.some(([list, length]) => list === findings && list.length > length)))
    pass = tryWith(carried, isTentative);
  walk.isTentative = isTentative;
  if (!settles) {
    const hint = "Give 'next' the shape of 'with'. To gather values, use 'collect'.";
    site.report('type_mismatch', ['next'], "The type of 'state' nests deeper with every pass", hint);
  }
  return pass.flow;
};

function checkPass(site: SiteOf<'repeat'>, outer: StepScope, first: Type, before: Carried) {
  const { holder: loop, step, walk } = site;
  const scope = outer.inner().bind('index', { type: types.INTEGER, key: step.id });
  if (loop.with ?? loop.next) scope.bind('state', { type: before.state, key: step.id });
  if (loop.collect) scope.bind('collected', { type: types.listOf(before.collected), key: step.id });
  const body = walk.steps(loop.steps, scope);

  const items = types.membersOf(site.check('collect', scope)?.type ?? NEVER);
  const collected = types.join(before.collected, ...items.map((list) => (list.kind === 'list' ? list.item : ANY)));
  if (loop.collect) scope.bind('collected', { type: types.listOf(collected), key: `${step.id} after` });
  const until = site.check('until', scope);
  const next = site.check('next', scope.inner(until?.whenFalse))?.type ?? NEVER;
  const done = scope.inner(loop.onMax ? [] : until?.whenTrue);
  // A last pass that `until` does not end has its `next` too, and what its steps proved of the state is then past.
  if (loop.next && (loop.onMax ?? !until)) done.bind('state', { type: before.state, key: `${step.id} after` });
  const output = site.check('output', done)?.type;

  const sides = [
    { type: first, site, field: ['with'] },
    { type: next, site, field: ['next'] },
  ];
  const count = walk.findings.length;
  const met = meet(sides, { isStrict: true });
  const state = walk.findings.length > count ? before.state : types.join(before.state, met);
  const value = output ?? (loop.collect ? types.listOf(collected) : lastValue(loop.steps, body, done));
  const flow: Flow = { type: loop.onMax ? types.objectOf({ value, exhausted: types.BOOLEAN }) : value };
  return { flow, carried: { state, collected } };
}

/** The last step's value, with what `until` has proved of it. */
function lastValue(steps: PlanStep[], body: Flow, scope: StepScope): Type {
  const read = body.ends ? undefined : checkText(`\${{ ${steps.at(-1)?.id ?? 'null'} }}`, scope);
  return read?.findings.length === 0 ? read.type : body.type;
}

/** A union's members are in no fixed order. */
const fingerprint = (carried: Carried) =>
  JSON.stringify(carried, (key, value: unknown) =>
    key === 'of' ? (value as Type[]).toSorted((a, b) => a.kind.localeCompare(b.kind)) : value,
  );

const isSame = (a: Carried, b: Carried) => fingerprint(a) === fingerprint(b);
