import { excerpt } from '../../text.js';
import { hasExpression, keyPlaceOf, type Draft, type DraftStep } from '../draft.js';
import { isSequence, onwardSteps } from '../flow.js';

export function checkReachability(draft: Draft): void {
  const { bodies, steps, stepsById, plan, report } = draft;
  for (const step of steps) {
    if (step.type === 'dynamic_workflow' && step.step.next && !step.step.onError) {
      report.add('ignored_key', keyPlaceOf(step, 'next'), "A 'dynamic_workflow' never returns, so 'next' does nothing");
    }
  }
  // A mistyped id strands steps, and that has been reported already.
  const routes = steps.flatMap((step) => step.routes);
  if (stepsById.size < steps.length || routes.some(({ target }) => hasExpression(target) || !stepsById.has(target)))
    return;

  const onward = onwardSteps(draft);
  const sequences = bodies.filter(isSequence);
  const named = [plan.budget?.onExceeded, ...steps.map(({ step }) => step.compensation)];
  const undos = new Set(named.slice(1));
  const entries = sequences.map((body) => body.find(({ step }) => !undos.has(step.id)));
  const reached = new Set([...entries, ...named.map((id) => (id === undefined ? id : stepsById.get(id)))]);
  for (const step of reached) {
    if (step === undefined || undos.has(step.step.id)) continue;
    reached.add(onward.get(step));
    for (const { target } of step.routes) reached.add(stepsById.get(target));
  }
  for (const step of sequences.flat().filter((step) => !reached.has(step))) {
    report.add('unreachable_step', step.place, `Nothing leads to the step ${excerpt(step.step.id)}`);
  }
}

/** Finds a branch that runs off its end into another branch of the same step. */
export function checkFallThrough(draft: Draft): void {
  const onward = onwardSteps(draft);
  for (const body of draft.bodies.filter(isSequence)) {
    // For each id, the earlier steps that branch to it.
    const branchedFrom = new Map<string, DraftStep[]>();
    // The steps in one of whose branches the walk now is.
    let inside = new Set<DraftStep>();
    let previous: DraftStep | undefined;
    for (const step of body) {
      const heads = branchedFrom.get(step.step.id) ?? [];
      if (previous && onward.get(previous) !== step) inside = new Set();
      const crossed = heads.find((head) => inside.has(head));
      if (previous && crossed && previous.step.next === undefined) {
        const [from, to, owner] = [previous, step, crossed].map(({ step }) => excerpt(step.id));
        const message = `${from} falls through into ${to}, which is another branch of ${owner}`;
        draft.report.add('branch_fall_through', previous.place, message);
      }
      for (const head of heads) inside.add(head);
      for (const { target } of step.step.branches ?? []) {
        branchedFrom
          .set(target, branchedFrom.get(target) ?? [])
          .get(target)
          ?.push(step);
      }
      previous = step;
    }
  }
}
