import { workflowCallSchema } from '../../schemas/steps/composition.js';
import { childFailure, runChild } from '../children.js';
import { succeed } from '../outcome.js';
import { defineStep } from '../step-handler.js';

export const workflowCall = defineStep(
  workflowCallSchema,
  async ({ params: { workflow, lifecycle }, input, effects }) => {
    const { runId, outcome } = await runChild(effects, { workflow, input: { text: input }, lifecycle });
    const annotations = {
      'workflow_call.invocation_id': runId,
      'workflow_call.child_run_id': runId,
      'workflow_call.workflow_name': workflow,
      'workflow_call.lifecycle': lifecycle,
      'workflow_call.compensated': String(outcome.sagaStatus === 'COMPENSATED_FAILED'),
    };
    if (outcome.status === 'completed') return succeed(outcome.output.text, { annotations });
    return { ...childFailure(workflow, outcome), annotations };
  },
);
