import { evaluateSchema } from '../../schemas/steps/ai.js';
import { converse } from '../agent/exchange.js';
import { passOn, titleCase } from '../outcome.js';
import { defineStep } from '../step-handler.js';

export const evaluate = defineStep(evaluateSchema, async (context) => {
  const { params, input } = context;
  const text = `Rate the content below on a scale of ${params.scale} against these criteria: ${params.criteria}\nReply with only the number.\n\nContent:\n${input}`;
  const score = scoreIn(await converse(context, { text, timeoutMs: params.timeoutMs }));
  const passed = score >= params.threshold;
  const annotations = { 'evaluate.score': score.toFixed(1), 'evaluate.passed': titleCase(passed) };
  return passOn({ branchKey: passed ? undefined : params.onBelow, annotations });
});

/** The first number that stands alone, with or without Markdown emphasis; 0 if there is none. */
function scoreIn(reply: string): number {
  const token = reply.split(/[\s,/:*]+/).find((piece) => /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)$/.test(piece));
  return Number(token ?? 0);
}
