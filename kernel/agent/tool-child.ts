import type { CallResult, ChildOrder } from '../../schemas/calls.js';
import { runChild } from '../children.js';
import type { Effects } from '../effects.js';
import { StepError } from '../outcome.js';

/** Runs the workflow that a tool asked for, and gives its id. That it cannot start is the tool's failure, not the step's. */
export async function runToolChild(effects: Effects, order: ChildOrder, lane: string): Promise<CallResult<string>> {
  const call = { workflow: order.bundle[0].name, input: order.input, lifecycle: 'transient', order };
  try {
    return { ok: true, value: (await runChild(effects, call, lane)).runId };
  } catch (error) {
    if (!(error instanceof StepError) || effects.isCancelled()) throw error;
    const { code, message } = error.failure;
    return { ok: false, failure: { code, message, final: true } };
  }
}
