import { parseList } from '../language/items.js';
import { runSubStep, subParameters } from './nesting.js';
import { invalidStep, StepError, type Settled } from './outcome.js';
import type { StepContext } from './step-handler.js';

interface WorkerParams {
  workers?: string;
  count: number;
  type: string;
  role?: string;
}

/** The sub-steps of a `parallel` or `race`: one for each role in `workers`, or `count` of them with one role. */
export function workersOf(context: StepContext<WorkerParams>, label: string) {
  const { step, params, input } = context;
  const roles = parseList(params.workers ?? '');
  const sharedRole = params.role ?? step.role;
  if (params.type === 'llm_call' && roles.length === 0 && sharedRole === undefined) {
    throw new StepError(invalidStep(`${step.type} needs \`workers\` or a role for its llm_call sub-steps`));
  }
  const parameters = subParameters(step, 'sub_param_');
  return {
    count: roles.length || params.count,
    idOf: (index: number) => `${step.id}_${label}_${index}`,
    run: (index: number, isCancelled: () => boolean): Promise<Settled> => {
      const role = roles[index] ?? sharedRole;
      const locals = { index: String(index), worker: role ?? '' };
      return runSubStep(context, {
        suffix: `${label}_${index}`,
        type: params.type,
        role,
        input,
        parameters,
        locals,
        concurrent: true,
        isCancelled,
      });
    },
  };
}
