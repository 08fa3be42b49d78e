import { makerVoteSchema } from '../../schemas/steps/composition.js';
import { fail, succeed } from '../outcome.js';
import { defineStep } from '../step-handler.js';
import { candidatesIn } from './vote.js';

export const makerVote = defineStep(makerVoteSchema, ({ params, input }) => {
  const tally = new Map<string, number>();
  for (const text of candidatesIn(input)) {
    if (text.length <= params.maxLength) tally.set(text, (tally.get(text) ?? 0) + 1);
  }
  const [winner] = [...tally].sort(([, a], [, b]) => b - a);
  return winner
    ? succeed(winner[0])
    : fail('VOTE_FAILED', `no candidate is within max_response_length (${params.maxLength})`);
});
