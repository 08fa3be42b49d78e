import { reflectSchema } from '../../schemas/steps/ai.js';
import { converse } from '../agent/exchange.js';
import { succeed, titleCase } from '../outcome.js';
import { defineStep } from '../step-handler.js';

// Only the first word counts: "does not pass" is no pass.
const PASSES = /^[\s*_"'`#]*pass\b/i;

export const reflect = defineStep(reflectSchema, async (context) => {
  const { criteria, maxRounds, timeoutMs } = context.params;
  const progress = context.effects.remember<{ round: number; draft: string; critique?: string }>('reflection', () => ({
    round: 1,
    draft: context.input,
  }));
  for (;;) {
    const { round, draft } = progress;
    const review = `Check the draft below against these criteria: ${criteria}\nIf it meets them, reply with the single word PASS. Otherwise list its faults.\n\nDraft:\n${draft}`;
    const critique = (progress.critique ??= await converse(context, { text: review, timeoutMs }));
    const passed = PASSES.test(critique);
    if (passed || round === maxRounds)
      return succeed(draft, { annotations: { 'reflect.rounds': String(round), 'reflect.passed': titleCase(passed) } });

    const rewrite = `Rewrite the draft to mend the faults in the critique. Reply with only the new draft.\n\nCritique:\n${critique}\n\nDraft:\n${draft}`;
    progress.draft = await converse(context, { text: rewrite, timeoutMs });
    progress.critique = undefined;
    progress.round += 1;
  }
});
