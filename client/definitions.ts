import { BUILTIN_WORKFLOWS } from '../language/builtins.js';
import { calledWorkflows } from '../language/document/calls.js';
import { loadWorkflow } from '../language/document/load.js';
import type { StartBody } from '../schemas/api.js';
import type { Issue } from '../schemas/issue.js';
import type { Plan } from '../schemas/plan.js';
import { Refusal } from '../schemas/refusal.js';
import type { Caller } from '../schemas/run.js';
import { didYouMean } from '../schemas/suggest.js';
import type { Viewer } from '../store/catalog.js';
import { blockersIn, invalidDefinition } from './admission/not-ready.js';
import { calledPlan, callName, nameKey } from './calls-between.js';
import { bundleOf, requireRevision, viewerIn } from './entries.js';
import { invalidWorkflow } from './invalid-workflow.js';
import type { Services } from './services.js';

/** A workflow, followed by those that came with it. */
export type Bundle = [Plan, ...Plan[]];

export interface Document {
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

async function knownNames({ store }: Services, viewer: Viewer, bundled: Plan[]): Promise<string[]> {
  const entries = await store.catalog.list(viewer);
  return [...bundled.map(callName), ...entries.map(({ name }) => name), ...BUILTIN_WORKFLOWS.keys()];
}

export function loadDocument({ config, plugins }: Services, { path, yaml }: Document, knownWorkflows?: string[]) {
  const extraStepTypes = [...plugins.stepTypes.keys()];
  return loadWorkflow(yaml, { limits: config.limits, extraStepTypes, knownWorkflows, path });
}

/** Reports the errors of all the documents at once. */
function loadBundle(services: Services, documents: Document[], knownWorkflows?: string[]): Bundle {
  const plans = new Map<string, { plan: Plan; yaml: string; path: string }>();
  const issues = documents.flatMap(({ path, yaml }): Issue[] => {
    const { plan, issues } = loadDocument(services, { path, yaml }, knownWorkflows);
    if (!plan) return issues.filter(({ severity }) => severity === 'error');
    const namesake = plans.get(nameKey(plan.name));
    if (!namesake) plans.set(nameKey(plan.name), { plan, yaml, path });
    return !namesake || namesake.yaml === yaml ? [] : [namesakeIssue(plan.name, namesake.path, path)];
  });
  const [entry, ...others] = [...plans.values()].map(({ plan }) => plan);
  if (entry && issues.length === 0) return [entry, ...others];
  throw blockersIn(issues).length > 0 ? invalidDefinition(issues) : invalidWorkflow(issues);
}

export function namesakeIssue(name: string, firstPath: string, path: string): Issue {
  const message = `${firstPath} is named '${name}' too`;
  return {
    code: 'duplicate_workflow_name',
    severity: 'error',
    message,
    hint: 'Rename one of them.',
    field: 'name',
    path,
  };
}

/** Looks in the viewer's private world, then the commons, then among the built-in workflows. */
async function findWorkflow(services: Services, viewer: Viewer, name: string): Promise<Bundle | undefined> {
  const entry = await services.store.catalog.resolve(viewer, name);
  if (entry) return bundleOf(entry, await requireRevision(services, entry));
  const yaml = BUILTIN_WORKFLOWS.get(nameKey(name));
  return yaml === undefined ? undefined : loadBundle(services, [{ path: name, yaml }]);
}

export async function requireWorkflow(
  services: Services,
  viewer: Viewer,
  name: string,
  bundled: Plan[] = [],
): Promise<Bundle> {
  const found = await findWorkflow(services, viewer, name);
  if (found) return found;
  const hint =
    didYouMean(name, await knownNames(services, viewer, bundled)) ??
    'Save it with `fermata workflows apply`, or send it along with the run (`--with`, or `workflowYamls`).';
  throw new Refusal('not_found', 'WORKFLOW_NOT_FOUND', `There is no workflow '${name}'. ${hint}`);
}

/**
 * Adds what the bundle calls from the catalog, and what that calls, so that publishing never changes a run in flight.
 * `calledPlan` finds a call's target in the result.
 */
export async function withCalledWorkflows(
  services: Services,
  caller: Caller,
  bundle: Plan[],
  { skipMissing = false } = {},
): Promise<Plan[]> {
  const plans = [...bundle];
  const lookedUp = new Set<string>();
  // An array's iterator also reaches the items added on the way.
  for (const plan of plans) {
    const world = plan.source?.world ?? 'private';
    for (const name of calledWorkflows(plan)) {
      const key = `${world}:${nameKey(name)}`;
      const held = calledPlan(plans, plan.source, name);
      // One that was fetched for the commons may have a private namesake.
      const mayBeShadowed = world === 'private' && held?.source?.world === 'commons' && !bundle.includes(held);
      if ((held && !mayBeShadowed) || lookedUp.has(key)) continue;
      lookedUp.add(key);
      const find = skipMissing ? findWorkflow : requireWorkflow;
      const found = (await find(services, viewerIn(caller, world), name, bundle)) ?? [];
      if (!held || found[0]?.source?.world !== held.source?.world) plans.push(...found);
    }
  }
  return plans;
}
