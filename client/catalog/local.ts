import type { Saved, UpdateBody, ValidateBody, Validation, WorldName } from '../../schemas/catalog.js';
import type { Issue } from '../../schemas/issue.js';
import type { Caller } from '../../schemas/run.js';
import type { Entry } from '../../store/catalog-entry.js';
import { nameKey } from './calls-between.js';
import type { CatalogOperations } from './operations.js';
import { callersAmong, describeEntry, listEntries, viewDefinition, viewRevision } from './views.js';
import { withFields } from './definition-text.js';
import { loadDocument } from './definitions.js';
import { requireEntry, requireRevision, viewEntry, viewerIn, worldNameOf } from './entries.js';
import { reviewSubmissions, type Submission } from './publish-review.js';
import { publish } from './publish.js';
import type { Services } from '../services.js';

const PATH = 'yaml';

export function catalogOperations(services: Services, caller: Caller): CatalogOperations {
  const { catalog } = services.store;
  const known = (id: number) => requireEntry(services, caller, id);
  return {
    list: (query) => listEntries(services, caller, query),
    get: async (id) => describeEntry(services, caller, await known(id)),
    find: async (name, world) => describeEntry(services, caller, await requireEntry(services, caller, name, world)),
    async revisions(id) {
      const entry = await known(id);
      return { items: (await catalog.history(id)).map((facts) => viewRevision(entry, facts)) };
    },
    async revision(id, revisionId) {
      const entry = await known(id);
      const revision = await requireRevision(services, entry, revisionId);
      return { ...viewRevision(entry, revision), ...viewDefinition(revision) };
    },
    validate: (body) => validate(services, caller, body),
    create: ({ yaml, world = 'commons', strictSchema }) =>
      saveOne(services, caller, world, { path: PATH, yaml, target: 'new' }, strictSchema),
    update: async (id, body) => update(services, caller, await known(id), body),
    async rename(id, name) {
      const entry = await known(id);
      const yaml = withFields((await requireRevision(services, entry)).yaml, { name });
      return update(services, caller, entry, { yaml, baseRevisionId: entry.revisionId }, name);
    },
    async apply({ world = 'commons', ...body }) {
      const { items, warnings } = await publish(services, caller, { ...body, world });
      const view = (entry: Entry) => (body.dryRun ? undefined : viewEntry(entry));
      return {
        items: items.map(({ path, action, entry }) => ({ path, name: entry.name, action, entry: view(entry) })),
        warnings,
      };
    },
    async delete(id) {
      const entry = await known(id);
      const callers = callersAmong(await catalog.list(caller), entry);
      await catalog.delete(id);
      return { entry: viewEntry(entry), callers };
    },
  };
}

async function saveOne(
  services: Services,
  caller: Caller,
  world: WorldName,
  document: Submission,
  strictSchema?: boolean,
): Promise<Saved> {
  const { items, warnings } = await publish(services, caller, { world, documents: [document], strictSchema });
  const [saved] = items;
  if (!saved) throw new Error('Publishing a document gave no entry.');
  return { action: saved.action, entry: viewEntry(saved.entry), warnings };
}

async function update(services: Services, caller: Caller, entry: Entry, body: UpdateBody, name?: string) {
  const callers = callersAmong(await services.store.catalog.list(caller), entry);
  const document = await replacementOf(services, entry, body);
  const named = name === undefined ? document : { ...document, name };
  const saved = await saveOne(services, caller, worldNameOf(entry), named, body.strictSchema);
  const stranded = saved.entry.name === entry.name ? [] : callers;
  const warnings = stranded.map(({ name: calling }): Issue => {
    const message = `'${calling}' still calls this workflow as '${entry.name}'`;
    return { code: 'called_by_old_name', severity: 'warning', message, hint: `Update '${calling}'.`, field: 'name' };
  });
  return { ...saved, warnings: [...saved.warnings, ...warnings] };
}

/** Keeps what a bind gave the entry: its children, and a name other than the one in the text. */
async function replacementOf(services: Services, entry: Entry, body: UpdateBody): Promise<Submission> {
  const { plan, children } = await requireRevision(services, entry);
  const document = { path: PATH, yaml: body.yaml };
  const keepsName = nameKey(plan.name) !== entry.name && loadDocument(services, document).plan?.name === plan.name;
  return {
    ...document,
    name: keepsName ? entry.name : undefined,
    children: children.map((child) => ({ path: child.plan.name, yaml: child.yaml })),
    target: { id: entry.id, baseRevisionId: body.baseRevisionId },
  };
}

async function validate(services: Services, caller: Caller, body: ValidateBody): Promise<Validation> {
  const { id, yaml, strictSchema } = body;
  const entry = id === undefined ? undefined : await requireEntry(services, caller, id);
  const world = entry ? worldNameOf(entry) : (body.world ?? 'commons');
  const document = entry ? await replacementOf(services, entry, { yaml }) : { path: PATH, yaml };
  const review = { world, documents: [document], strictSchema };
  const {
    candidates: [candidate],
    issues,
  } = await reviewSubmissions(services, caller, review);
  const namesake = candidate && (await services.store.catalog.resolve(viewerIn(caller, world), candidate.name));
  if (namesake && namesake.id !== id && worldNameOf(namesake) === world) {
    const message = `A workflow named '${namesake.name}' already exists, with the id ${namesake.id}`;
    issues.push({
      code: 'name_taken',
      severity: 'error',
      message,
      hint: 'Choose another name.',
      field: 'name',
      path: PATH,
    });
  }
  const errors = issues.filter(({ severity }) => severity === 'error');
  const warnings = issues.filter(({ severity }) => severity === 'warning');
  return { ok: errors.length === 0, errors, warnings, plan: candidate && { ...candidate.definition.plan } };
}
