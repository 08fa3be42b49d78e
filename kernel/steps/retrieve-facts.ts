import { parseList, splitItems } from '../../language/items.js';
import { upper } from '../../language/text.js';
import { retrieveFactsSchema } from '../../schemas/steps/data.js';
import { succeed } from '../outcome.js';
import { defineStep } from '../step-handler.js';

export const retrieveFacts = defineStep(retrieveFactsSchema, ({ params, input }) => {
  const inInput = splitItems(input, params.delimiter, '\n');
  const facts = inInput.length > 0 ? inInput : parseList(params.facts ?? '');
  const words = upper(params.query)
    .split(/[ ,\t\r\n]+/)
    .filter(Boolean);
  const scored = facts.map((fact) => {
    const text = upper(fact);
    return { fact, score: words.filter((word) => text.includes(word)).length };
  });
  const best = scored.sort((a, b) => b.score - a.score).slice(0, params.topK);
  return succeed(best.map(({ fact }) => fact).join('\n'));
});
