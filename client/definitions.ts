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

interface Document {
  path: string;
  yaml: string;
}

export async function requestedBundle(services: Services, caller: Caller, body: StartBody): Promise<Bundle> {
  const { workflow, workflowYaml, workflowYamls = [] } = body;
  if (workflow !== undefined) return requireWorkflow(services, caller, workflow);
  if (workflowYaml !== undefined) return loadSent(services, caller, [{ path: 'workflowYaml', yaml: workflowYaml }]);
  return loadSent(
    services,
    caller,
    workflowYamls.map((yaml, index) => ({ path: `workflowYamls[${index}]`, yaml })),
  );
}

/** Loads documents that may call each other, the `pinned` workflows and the catalog's. */
export async function loadSent(
  services: Services,
  caller: Caller,
  documents: Document[],
  pinned: Plan[] = [],
): Promise<Bundle> {
  const bundle: Bundle = [...loadBundle(services, documents), ...pinned];
  const called = bundle.flatMap(calledWorkflows);
  if (called.length === 0) return bundle;
  const names = await knownNames(services, caller, bundle);
  const keys = new Set(names.map(nameKey));
  const found = called.filter((name) => keys.has(nameKey(name)));
  // Only now is it known which calls are wrong, and loading again gives their positions.
  if (found.length < called.length) loadBundle(services, documents, [...names, ...found]);
  return bundle;
}

async function knownNames({ store }: Services, caller: Caller, bundled: Plan[]): Promise<string[]> {
  return [...bundled.map(({ name }) => name), ...(await store.catalog.names(caller)), ...BUILTIN_WORKFLOWS.keys()];
}

/** Reports the errors of all the documents at once. */
function loadBundle({ config, plugins }: Services, documents: Document[], knownWorkflows?: string[]): Bundle {
  const options = { limits: config.limits, extraStepTypes: [...plugins.stepTypes.keys()], knownWorkflows };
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
export async function requireWorkflow(
  services: Services,
  caller: Caller,
  name: string,
  bundled: Plan[] = [],
): Promise<Bundle> {
  const revision = await services.store.catalog.resolve(caller, name);
  if (revision) return [revision.plan, ...revision.children.map(({ plan }) => plan)];
  const yaml = BUILTIN_WORKFLOWS.get(nameKey(name));
  if (yaml !== undefined) return loadBundle(services, [{ path: name, yaml }]);
  const hint =
    didYouMean(name, await knownNames(services, caller, bundled)) ??
    'Send it along with the run (`--with`, or `workflowYamls`).';
  throw new Refusal('not_found', 'WORKFLOW_NOT_FOUND', `There is no workflow '${name}'. ${hint}`);
}

/** Adds what the bundle calls from the catalog, and what that calls, so that publishing never changes a run in flight. */
export async function withCalledWorkflows(services: Services, caller: Caller, bundle: Bundle): Promise<Plan[]> {
  const plans = new Map<string, Plan>();
  const add = (found: Plan[]) => {
    for (const plan of found) if (!plans.has(nameKey(plan.name))) plans.set(nameKey(plan.name), plan);
  };
  add(bundle);
  // A Map's iterator also reaches the entries added on the way.
  for (const plan of plans.values()) {
    for (const name of calledWorkflows(plan)) {
      if (!plans.has(nameKey(name))) add(await requireWorkflow(services, caller, name, bundle));
    }
  }
  return [...plans.values()];
}
