import { BUILTIN_WORKFLOWS } from '../language/builtins.js';
import { calledWorkflows } from '../language/document/calls.js';
import { loadWorkflow } from '../language/document/load.js';
import type { StartBody } from '../schemas/api.js';
import type { Issue } from '../schemas/issue.js';
import type { Plan } from '../schemas/plan.js';
import { Refusal } from '../schemas/refusal.js';
import type { Caller } from '../schemas/run.js';
import { didYouMean } from '../schemas/suggest.js';
import type { Services } from './services.js';

/** A workflow, followed by those that came with it. */
export type Bundle = [Plan, ...Plan[]];

export const nameKey = (name: string) => name.trim().toLowerCase();

export async function requestedBundle(services: Services, caller: Caller, body: StartBody): Promise<Bundle> {
  const { workflow, workflowYaml, workflowYamls = [] } = body;
  if (workflow !== undefined) return requireWorkflow(services, caller, workflow);
  if (workflowYaml !== undefined) return loadBundle(services, [{ path: 'workflowYaml', yaml: workflowYaml }]);
  return loadBundle(
    services,
    workflowYamls.map((yaml, index) => ({ path: `workflowYamls[${index}]`, yaml })),
  );
}

/** Reports the errors of all the documents at once. */
export function loadBundle({ config, plugins }: Services, documents: { path: string; yaml: string }[]): Bundle {
  const options = { limits: config.limits, extraStepTypes: [...plugins.stepTypes.keys()] };
  const plans = new Map<string, { plan: Plan; yaml: string; path: string }>();
  const issues = documents.flatMap(({ path, yaml }): Issue[] => {
    const { plan, issues } = loadWorkflow(yaml, { ...options, path });
    if (!plan) return issues.filter(({ severity }) => severity === 'error');
    const namesake = plans.get(nameKey(plan.name));
    if (!namesake) plans.set(nameKey(plan.name), { plan, yaml, path });
    if (!namesake || namesake.yaml === yaml) return [];
    const message = `${namesake.path} is named '${plan.name}' too`;
    return [
      { code: 'duplicate_workflow_name', severity: 'error', message, hint: 'Rename one of them.', field: 'name', path },
    ];
  });
  const [entry, ...others] = [...plans.values()].map(({ plan }) => plan);
  if (entry && issues.length === 0) return [entry, ...others];
  const rest = issues.length > 1 ? ` (and ${issues.length - 1} more)` : '';
  const message = `The workflow is invalid: ${issues[0]?.message ?? 'none was given'}${rest}`;
  throw new Refusal('invalid', 'INVALID_WORKFLOW_YAML', message, { issues });
}

/** Looks in the caller's private world, then the commons, then among the built-in workflows. */
async function findWorkflow(services: Services, caller: Caller, name: string): Promise<Bundle | undefined> {
  const revision = await services.store.catalog.resolve(caller, name);
  if (revision) return [revision.plan, ...revision.children.map(({ plan }) => plan)];
  const yaml = BUILTIN_WORKFLOWS.get(nameKey(name));
  return yaml === undefined ? undefined : loadBundle(services, [{ path: name, yaml }]);
}

export async function requireWorkflow(
  services: Services,
  caller: Caller,
  name: string,
  bundled: Plan[] = [],
): Promise<Bundle> {
  const found = await findWorkflow(services, caller, name);
  if (found) return found;
  const names = [
    ...bundled.map((plan) => plan.name),
    ...(await services.store.catalog.names(caller)),
    ...BUILTIN_WORKFLOWS.keys(),
  ];
  const hint = didYouMean(name, names) ?? 'Publish it, or send it along with the run (`--with`, or `workflowYamls`).';
  throw new Refusal('not_found', 'WORKFLOW_NOT_FOUND', `There is no workflow '${name}'. ${hint}`);
}

/**
 * Adds what the bundle calls from the catalog, and what that calls, so that publishing never changes a run in flight.
 * A name that is nowhere is left to fail its step, whose `on_error` may expect that.
 */
export async function withCalledWorkflows(services: Services, caller: Caller, bundle: Bundle): Promise<Plan[]> {
  const plans = new Map<string, Plan>();
  const add = (found: Plan[] = []) => {
    for (const plan of found) if (!plans.has(nameKey(plan.name))) plans.set(nameKey(plan.name), plan);
  };
  add(bundle);
  // A Map's iterator also reaches the entries added on the way.
  for (const plan of plans.values()) {
    for (const name of calledWorkflows(plan)) {
      if (!plans.has(nameKey(name))) add(await findWorkflow(services, caller, name));
    }
  }
  return [...plans.values()];
}
