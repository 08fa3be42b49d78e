import { tryParseJson } from '../language/json/parse.js';
import { isAllTyped } from '../language/typed/refs.js';
import { FIRST_EVENT_KEY } from '../schemas/events.js';
import { messageOf } from '../schemas/refusal.js';
import type { DebugStep, FinalState, RunOutcome } from '../schemas/run.js';
import type { RunError } from '../schemas/run-view.js';
import { tightest } from '../schemas/typed.js';
import { runBody } from './body.js';
import { snapshotOf } from './entry.js';
import type { Host } from './host.js';
import { unfinishedItems } from './kept-items.js';
import { BUDGET_EXCEEDED, type Failure, type Value } from './outcome.js';
import { handlerFor } from './registry.js';
import { follows } from './rules.js';
import { rollBack } from './rollback.js';
import { callForRun, emit, rootFrame, type Run } from './frame.js';
import { newBody, newValue, type RunState } from './state.js';
import { runGraph } from './typed/graph.js';
import { conclusionOf } from './v2/flow.js';

const MOST_STANDING_NAMED = 20;

export function openRun(state: RunState, host: Host): Run {
  return { state, host, handlerFor, parsed: new WeakMap(), underWay: new Map(), data: new WeakMap() };
}

/** Takes a run from wherever its state stands to its end. */
export async function interpret(run: Run): Promise<RunOutcome> {
  const { state } = run;
  emit(run, { type: 'run.started', workflow: state.start.run.workflow }, FIRST_EVENT_KEY);
  const ending = (state.ending ??= (await fromCache(run)) ?? (await runStepsOrFail(run)));
  const mustUndo = ending.status === 'failed' || (ending.status === 'stopped' && state.stop?.compensate);
  const outcome = mustUndo && state.ledger.length > 0 ? await rollBack(run, ending) : ending;
  return { ...outcome, ...whatStands(state, mustUndo === true) };
}

function whatStands(state: RunState, wasToUndo: boolean): Pick<RunOutcome, 'hasEffects' | 'leftStanding'> {
  const { ledger, standingChildren = [], undoneAttempts } = state;
  const standing = standingChildren.filter(({ within }) => !within.some((id) => undoneAttempts?.has(id)));
  if (ledger.length + standing.length === 0) return {};
  if (!wasToUndo || standing.length === 0) return { hasEffects: true };
  const children = standing
    .slice(0, MOST_STANDING_NAMED)
    .map(({ runId, workflow, place }) => ({ runId, workflow, stepId: place }));
  return { hasEffects: true, leftStanding: { count: standing.length, children } };
}

export function finalState(state: RunState): FinalState {
  const visited = [...state.topVisits].sort(([, a], [, b]) => a - b).map(([stepId]) => stepId);
  // A fork brings its own steps, and needs these only to undo what it inherits.
  const isSpent = state.ending?.status === 'completed' && state.ledger.length === 0;
  return {
    snapshot: snapshotOf({ ...state, outbox: [], ...(isSpent && { plan: { ...state.plan, steps: [] } }) }),
    visited,
    endedAt: state.body.at,
    undone: state.undone,
    unfinished: unfinishedItems(state),
  };
}

/** The top-level steps that succeeded, in the order of their last visits. */
export function debugSteps({ plan, variables, topVisits }: RunState): DebugStep[] {
  const visitOf = (id: string) => topVisits.get(id) ?? 0;
  return plan.steps
    .toSorted((a, b) => visitOf(a.id) - visitOf(b.id))
    .flatMap(({ id, type }) => {
      const result = variables.results.get(id);
      if (!result || result.error !== undefined) return [];
      return { id, type, output: { text: result.output.text, json: result.output.json } };
    });
}

async function fromCache(run: Run): Promise<RunOutcome | undefined> {
  const { graph, start } = run.state;
  const key = start.run.cacheKey;
  if (key === undefined || graph) return undefined;
  const result = await callForRun(run, 'cachedResult', 'cache', { key });
  if (!result.ok || !result.value) return undefined;
  return {
    status: 'completed',
    output: result.value.output,
    cachedFrom: result.value.runId,
    sagaStatus: 'UNSPECIFIED',
  };
}

/** A fault of the kernel's own would otherwise fail the same workflow task for ever. */
async function runStepsOrFail(run: Run): Promise<RunOutcome> {
  const { state } = run;
  try {
    const ending = await runSteps(run);
    return state.fault && ending.status === 'stopped'
      ? { ...failed(state.fault), uncertain: ending.uncertain }
      : ending;
  } catch (error) {
    return failed({ code: 'INTERNAL_ERROR', message: messageOf(error), stepId: state.body.at });
  }
}

async function runSteps(run: Run): Promise<RunOutcome> {
  const { state } = run;
  const isStopped = () => state.stop !== undefined || state.redefinition !== undefined;
  const isAborted = () => isStopped() && !state.stop?.awaitsWrites;
  const frame = state.plan.v2
    ? { ...rootFrame(run, () => isStopped() || state.finished !== undefined), isAborted }
    : rootFrame(run, isStopped);
  for (;;) {
    const { plan, body } = state;
    if (plan.needsJsonInput && body.visitCounts.size === 0 && !tryParseJson(body.flow.text)) {
      return failed({
        code: 'INVALID_INPUT',
        message: `workflow '${plan.name}' reads its input as JSON, but the input is not JSON`,
        stepId: body.at,
      });
    }
    const ended = await (state.start.pureTools && !plan.v2
      ? runGraph(plan.steps, frame)
      : runBody(plan.steps, body, frame));
    const settled = plan.v2 ? conclusionOf(frame, ended) : ended;
    const uncertain = !settled.ok && follows(state, 'outcomeTellsUncertainty') ? settled.uncertain : undefined;

    if (state.stop && (!settled.ok || state.stop.compensate || state.redefinition)) {
      return {
        status: 'stopped',
        output: { text: '' },
        stopReason: state.stop.reason,
        sagaStatus: 'UNSPECIFIED',
        uncertain,
      };
    } else if (state.redefinition) {
      redefine(run, state.redefinition);
    } else if (settled.ok) {
      return complete(run, settled.output);
    } else if (settled.code === BUDGET_EXCEEDED && plan.budget?.onExceeded !== undefined && !state.budgetExceeded) {
      state.budgetExceeded = true;
      body.at = plan.budget.onExceeded;
    } else {
      const { text, json } = body.flow;
      const lastGood = isAllTyped(plan) && body.flow.id !== state.input?.id ? { output: { text, json } } : undefined;
      return { ...failed(errorOf(settled, body.at)), ...lastGood, uncertain };
    }
  }
}

/** Version 2 names the innermost step that failed, and in the message its item or pass. */
function errorOf({ code, message, origin }: Failure, topStepId: string | undefined): RunError {
  if (!origin) return { code, message, stepId: topStepId };
  const { stepId, declaredId } = origin;
  return { code, message: stepId === declaredId ? message : `${stepId}: ${message}`, stepId: declaredId };
}

function redefine(run: Run, { plan, input }: NonNullable<RunState['redefinition']>): void {
  const { state } = run;
  state.earlierPlans.push(state.plan);
  state.plan = plan;
  // Visits go on being counted, so that a step id used by both definitions does not repeat an idempotency key.
  state.body = { ...newBody(plan.steps, newValue(state, { text: input })), visitCounts: state.body.visitCounts };
  state.input = state.body.flow;
  state.start.run.toolPolicy = tightest(state.start.run.toolPolicy, plan.toolPolicy);
  state.topVisits.clear();
  state.conversations.clear();
  state.redefinition = undefined;
  emit(run, { type: 'run.redefined', workflow: plan.name });
}

async function complete(run: Run, { text, json }: Value): Promise<RunOutcome> {
  const output = { text, json };
  const schema = run.state.plan.outputSchema;
  if (schema) {
    const result = await callForRun(run, 'checkSchema', 'output_schema', { schema, content: output });
    const errors = result.ok ? result.value.errors : [result.failure.message];
    if (errors.length > 0)
      return failed({
        code: 'INVALID_OUTPUT',
        message: `the output does not meet output_schema: ${errors.join('; ')}`,
      });
  }
  return { status: 'completed', output, sagaStatus: 'UNSPECIFIED' };
}

const failed = (error: RunError): RunOutcome => ({
  status: 'failed',
  output: { text: '' },
  error,
  sagaStatus: 'UNSPECIFIED',
});
