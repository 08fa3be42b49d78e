// Which workflow a chat runs.
import { nameKey } from '../../client/catalog/calls-between.js';
import {
  type Bundle,
  type Document,
  loadDocument,
  loadSent,
  requireWorkflow,
} from '../../client/catalog/definitions.js';
import {
  bundleOf,
  entryOfActor,
  isVisibleTo,
  requireEntry,
  requireRevision,
  worldNameOf,
} from '../../client/catalog/entries.js';
import { publish } from '../../client/catalog/publish.js';
import type { Services } from '../../client/services.js';
import type { ChatBody, ChatSource } from '../../schemas/chat.js';
import { Refusal } from '../../schemas/refusal.js';
import type { Caller } from '../../schemas/run.js';

type InlineBundle = Extract<ChatSource, { kind: 'inline_yaml_bundle' }>['inlineBundle'];

export interface ChatTarget {
  /** Set if the workflow was asked for by name, which alone may fall back. */
  name?: string;
  load(): Promise<Bundle>;
}

export const namedTarget = (services: Services, caller: Caller, name: string): ChatTarget => ({
  name,
  load: () => requireWorkflow(services, caller, name),
});

export function targetOf(services: Services, caller: Caller, body: ChatBody): ChatTarget {
  const { source, workflow, workflowYaml, workflowYamls = [] } = body;
  if (source?.kind === 'catalog_name') return namedTarget(services, caller, source.catalogName.workflowName);
  if (source?.kind === 'inline_yaml_bundle') return { load: () => loadInline(services, caller, source.inlineBundle) };
  if (source) {
    const { actorId, workflowName } = source.definitionActor;
    return { load: async () => (await loadStored(services, caller, actorId, workflowName)).bundle };
  }
  const documents = workflowYaml
    ? [{ path: 'workflowYaml', yaml: workflowYaml }]
    : workflowYamls.map((yaml, index) => ({ path: `workflowYamls[${index}]`, yaml }));
  if (documents.length === 0)
    return namedTarget(services, caller, workflow?.trim() || services.config.chat.default_workflow);
  return {
    async load() {
      const bundle = await loadSent(services, caller, documents);
      checkName(workflow, bundle[0].name);
      return bundle;
    },
  };
}

export function serviceTarget(services: Services, caller: Caller, serviceId: string, revisionId?: string): ChatTarget {
  return {
    async load() {
      const entry = await requireEntry(services, caller, serviceId, 'commons');
      return bundleOf(entry, await requireRevision(services, entry, revisionId || undefined));
    },
  };
}

const differs = (asked: string | undefined, name: string) => !!asked?.trim() && nameKey(asked) !== nameKey(name);

export function checkName(asked: string | undefined, written: string): void {
  if (!differs(asked, written)) return;
  const message = `The request names '${asked}', but the YAML is named '${written}'. Make them agree.`;
  throw new Refusal('invalid', 'WORKFLOW_NAME_MISMATCH', message);
}

async function loadStored(services: Services, caller: Caller, actorId: string, name: string | undefined) {
  const entry = await entryOfActor(services, actorId);
  if (!entry || !isVisibleTo(caller, entry)) {
    if ((await services.store.runs.find(actorId))?.identity.scope === caller.scope) {
      const message = `'${actorId}' is a run, and holds no stored definition. Give a \`definitionActorId\`.`;
      throw new Refusal('conflict', 'AGENT_WORKFLOW_NOT_CONFIGURED', message);
    }
    throw new Refusal('not_found', 'AGENT_NOT_FOUND', `There is no stored definition '${actorId}'.`);
  }
  const bundle = bundleOf(entry, await requireRevision(services, entry));
  if (differs(name, bundle[0].name) && differs(name, entry.name))
    throw new Refusal('conflict', 'WORKFLOW_BINDING_MISMATCH', `'${actorId}' holds '${entry.name}', not '${name}'.`);
  return { entry, bundle };
}

async function loadInline(services: Services, caller: Caller, inline: InlineBundle): Promise<Bundle> {
  const { yamlDocuments, entryName, actorId } = inline;
  const documents: Document[] = [];
  for (const [index, { name, yaml }] of yamlDocuments.entries()) {
    const document = { path: `yamlDocuments[${index}]`, yaml };
    const written = loadDocument(services, document).plan?.name;
    if (written !== undefined) checkName(name, written);
    if (entryName && written !== undefined && !differs(entryName, written)) documents.unshift(document);
    else documents.push(document);
  }
  const bundle = await loadSent(services, caller, documents);
  checkName(entryName, bundle[0].name);
  const [first, ...children] = documents;
  if (!actorId || !first) return bundle;
  const { entry } = await loadStored(services, caller, actorId, bundle[0].name);
  await publish(services, caller, { world: worldNameOf(entry), documents: [{ ...first, name: entry.name, children }] });
  return (await loadStored(services, caller, actorId, undefined)).bundle;
}
