import { excerpt } from '../../text.js';
import { placeOf, type Draft } from '../draft.js';

export function checkCompensations({ steps, stepsById, report }: Draft): void {
  const routes = steps.flatMap((step) => step.routes).filter(({ kind }) => kind === 'next' || kind === 'branch');
  const routedTo = new Set(routes.map(({ target }) => target));
  for (const step of steps) {
    const id = step.step.compensation;
    if (id === undefined) continue;
    const undo = stepsById.get(id);
    const place = placeOf(step, 'compensation');
    const refuse = (reason: string) => report.add('invalid_compensation', place, `${excerpt(id)} ${reason}`);
    if (undo === undefined) {
      report.add('unknown_step', place, `There is no step ${excerpt(id)}`, report.suggest(id, stepsById.keys()));
    } else if (undo === step) refuse('cannot be its own compensation');
    else if (undo.step.compensation !== undefined) refuse('is a compensation, so it cannot have one itself');
    else if (routedTo.has(id)) refuse("is a compensation, so no 'next' or branch may lead to it");
    else if (undo.isDropped && !step.isDropped) refuse('lies in children that never run');
  }
}
