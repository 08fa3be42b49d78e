import { evaluateSchema } from '../../schemas/steps/ai.js';
import { voteSchema } from '../../schemas/steps/composition.js';
import { literal, written, type DraftStep, type Use } from './draft.js';

interface BranchKeys {
  /** Absent when they cannot be known before the run. */
  keys?: string[];
  /** Every success gives one. */
  isCertain: boolean;
}

/** The branch keys that a step can give. */
export function branchKeysOf(step: DraftStep): BranchKeys {
  if (step.step.typed) return { keys: [], isCertain: false };
  const vote = step.subSteps.find(({ prefix }) => prefix === 'vote_param_');
  return keysOf(vote ?? step);
}

function keysOf(use: Use): BranchKeys {
  const known = (keys: (string | undefined)[]) => (keys.every((key) => key !== undefined) ? keys : undefined);
  switch (use.type) {
    case 'switch':
      return { isCertain: true };
    case 'conditional':
    case 'human_approval':
      return { keys: ['true', 'false'], isCertain: true };
    case 'vote': {
      const { onAgreed, onRejected, onInconclusive } = voteSchema.parameters;
      return { keys: known([onAgreed, onRejected, onInconclusive].map((key) => literal(use, key))), isCertain: true };
    }
    case 'evaluate': {
      const { onBelow } = evaluateSchema.parameters;
      return { keys: written(use, onBelow) ? known([literal(use, onBelow)]) : [], isCertain: false };
    }
    default:
      // A cache adopts whatever its sub-step gives, and a plug-in may give anything.
      return { keys: use.schema === undefined || use.type === 'cache' ? undefined : [], isCertain: false };
  }
}
