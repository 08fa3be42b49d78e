import { branchKeysOf } from './branch-keys.js';
import type { Draft, DraftStep } from './draft.js';

/** For each step that can go on without taking a branch, the step it then reaches by `next` or by order. */
export function onwardSteps({ bodies, steps, stepsById }: Draft): Map<DraftStep, DraftStep> {
  const undos = new Set(steps.map(({ step }) => step.compensation));
  const onward = new Map<DraftStep, DraftStep>();
  for (const body of bodies.filter(isSequence)) {
    let following: DraftStep | undefined;
    for (const draft of body.toReversed()) {
      const { id, next } = draft.step;
      const to = next === undefined ? following : stepsById.get(next);
      if (to && canGoOn(draft)) onward.set(draft, to);
      if (!undos.has(id)) following = draft;
    }
  }
  return onward;
}

/** Whether a body's steps run one after another. */
export function isSequence([first]: DraftStep[]): boolean {
  return first !== undefined && !first.isDropped && first.parent?.type !== 'parallel';
}

function canGoOn(draft: DraftStep): boolean {
  if (draft.step.onError?.strategy === 'skip') return true;
  if (draft.type === 'dynamic_workflow') return false;
  const { keys, isCertain } = branchKeysOf(draft);
  const routed = new Set(draft.step.branches?.map(({ key }) => key));
  return !isCertain || !(routed.has('_default') || keys?.every((key) => routed.has(key)));
}
