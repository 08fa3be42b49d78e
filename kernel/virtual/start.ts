import type { Limits } from '../../schemas/limits.js';
import type { Plan } from '../../schemas/plan.js';
import { LOCAL_CALLER, type Content, type RunIdentity, type RunStart } from '../../schemas/run.js';

interface Draft {
  runId: string;
  plan: Plan;
  input: Content;
  limits: Limits;
  startedAtMs: number;
  variables?: Record<string, string>;
  parent?: RunIdentity;
}

/** The start of a run that no store knows. `variables` may replace the usual `run.*` and `last_run.*`. */
export function virtualStart({ runId, plan, input, limits, startedAtMs, variables, parent }: Draft): RunStart {
  const { maxTokens, maxCostUsd } = plan.budget ?? {};
  const url = `https://fermata.test/runs/${encodeURIComponent(runId)}`;
  const run: RunIdentity = {
    ...LOCAL_CALLER,
    runId,
    workflow: plan.name,
    ancestors: parent ? [...parent.ancestors, parent.runId] : [],
    budgets: [...(parent?.budgets ?? []), ...(plan.budget ? [{ runId, maxTokens, maxCostUsd }] : [])],
    url,
  };
  const usual = {
    'run.id': runId,
    'run.url': url,
    'run.started_at': new Date(startedAtMs).toISOString(),
    'last_run.output': '',
    'last_run.started_at': '',
  };
  return { run, plan, input, variables: { ...usual, ...variables }, limits, searchable: false };
}
