import { excerpt } from '../../text.js';
import { hasExpression, placeOf, type Draft, type DraftStep, type Route } from '../draft.js';

export function checkIds({ steps, stepsById, report }: Draft): void {
  for (const draft of steps) {
    const { id } = draft.step;
    if (id !== '' && stepsById.get(id) !== draft) {
      report.add('duplicate_step_id', placeOf(draft, 'id'), `Another step already has the id ${excerpt(id)}`);
    }
  }
}

export function checkRoutes(draft: Draft): void {
  for (const step of draft.steps) for (const route of step.routes) checkRoute(route, step, draft);

  const { plan, root, stepsById, report } = draft;
  const id = plan.budget?.onExceeded;
  if (id === undefined || (stepsById.has(id) && !stepsById.get(id)?.parent)) return;
  const place = placeOf({ node: root, place: root }, 'budget', 'on_exceeded');
  const hint = stepsById.has(id) ? 'Name a step outside any body.' : report.suggest(id, stepsById.keys());
  report.add('unknown_step', place, `There is no top-level step ${excerpt(id)}`, hint);
}

function checkRoute({ kind, target, place }: Route, from: DraftStep, { stepsById, report }: Draft): void {
  if (kind === 'guard' && hasExpression(target)) return;
  const to = stepsById.get(target);
  const name = excerpt(target);
  if (to === undefined) {
    const code = kind === 'next' || kind === 'branch' ? 'unknown_step' : 'missing_target';
    const hint = hasExpression(target)
      ? "A route cannot be an expression. Choose between steps with 'switch'."
      : report.suggest(target, stepsById.keys());
    report.add(code, place, `There is no step ${name}`, hint);
  } else if (from.isDropped) {
    return;
  } else if (from.parent?.type === 'parallel') {
    report.add('route_in_parallel', place, "The children of a 'parallel' all run at once, so they cannot route");
  } else if (to.parent === from.parent) {
    return;
  } else if (from.parent && !liesWithin(to, from.parent)) {
    report.add('route_leaves_body', place, `${name} is outside the body of ${excerpt(from.parent.step.id)}`);
  } else if (kind === 'branch') {
    report.add(
      'unknown_step',
      place,
      `A branch cannot enter the body that holds ${name}`,
      'Name the step that holds it.',
    );
  } else {
    const outcome = kind === 'next' ? `ends the ${from.parent ? 'body' : 'run'}` : 'fails';
    report.add('route_into_body', place, `${name} is a child of another step, so going there ${outcome}`);
  }
}

function liesWithin({ parent }: DraftStep, ancestor: DraftStep): boolean {
  return parent !== undefined && (parent === ancestor || liesWithin(parent, ancestor));
}
