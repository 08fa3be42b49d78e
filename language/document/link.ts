import type { Plan } from '../../schemas/plan.js';
import { assignSchema } from '../../schemas/steps/data.js';
import { inspectExpressions } from '../expression/inspect.js';
import type { Draft, DraftStep } from './draft.js';
import { interpolatedTexts, isTemplate } from './texts.js';

const MOST_OPENING_CAPTURES = 3;

/** Completes a valid draft's plan with what depends on more than one step. */
export function link(draft: Draft): Plan {
  const { plan, stepsById } = draft;
  const steps = draft.steps.filter(({ isDropped }) => !isDropped);
  for (const { step, parent } of steps) {
    const isBeside = (id: string) => stepsById.has(id) && stepsById.get(id)?.parent === parent;
    if (step.next && !isBeside(step.next)) step.next = '';
    if (step.onError?.strategy === 'fallback' && !isBeside(step.onError.step)) delete step.onError;
    const undo = step.compensation === undefined ? undefined : stepsById.get(step.compensation);
    if (undo) undo.step.isCompensation = true;
  }
  const texts = steps.flatMap(interpolatedTexts);
  plan.reads = [...new Set(texts.flatMap(({ text }) => inspectExpressions(text).variables))];
  if (needsJsonInput(draft)) plan.needsJsonInput = true;
  return plan;
}

/** Whether the steps that open the run save its input for a template, or for reading as JSON. */
function needsJsonInput({ plan, bodies: [topLevel = []], stepsById }: Draft): boolean {
  const captures = new Set<DraftStep>();
  let current = topLevel[0];
  let isChained = true;
  while (current && isCapture(current) && !captures.has(current)) {
    captures.add(current);
    const { next } = current.step;
    isChained &&= next !== undefined;
    current = next === undefined ? topLevel[topLevel.indexOf(current) + 1] : stepsById.get(next);
  }
  const feedsTemplate = current !== undefined && isTemplate(current) && current.step.input === undefined;
  if (feedsTemplate && isChained && captures.size > 0 && captures.size <= MOST_OPENING_CAPTURES) return true;

  const readAsJson = new Set(plan.reads.map((name) => /^steps\.(.+?)\.json(?:\.|$)/.exec(name)?.[1]));
  return [...captures].some(({ step }) => readAsJson.has(step.id));
}

function isCapture({ schema, step }: DraftStep): boolean {
  return schema === assignSchema && step.parameters.value === '$input' && step.input === undefined;
}
