import { raceSchema } from '../../schemas/steps/composition.js';
import { failureAmong, fanOut } from '../fan-out.js';
import { succeed } from '../outcome.js';
import { defineStep } from '../step-handler.js';
import { workersOf } from '../workers.js';

export const race = defineStep(raceSchema, async (context) => {
  const { count, idOf, run } = workersOf(context, 'race');
  const { pieces, decision } = await fanOut(context.effects, {
    count,
    width: count,
    run,
    decides: (settled) => settled.ok,
  });
  const failure = decision ? undefined : failureAmong(pieces, 'all race branches failed', idOf);
  if (failure) return { ...failure, output: undefined };
  const winner = decision?.index ?? 0;
  return succeed(pieces.get(winner)?.text ?? '', { annotations: { 'race.winner': idOf(winner) } });
});
