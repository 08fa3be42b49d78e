import type { UnattendedSeal } from '../../schemas/admission.js';
import type { Caller } from '../../schemas/run.js';
import { type BindingBody, type BindingView, type ConfiguredWebhook, routeKeySchema } from '../../schemas/webhooks.js';
import type { Binding, Pin } from '../../store/webhooks.js';
import { sealUnattendedEffects } from '../admission/unattended.js';
import { actorIdOf } from '../catalog/entries.js';
import type { Services } from '../services.js';
import { configuredEntry, ownerOf, pinIdOf } from './configured.js';
import { refuse } from './refusals.js';
import type { WebhookRoute } from './route.js';
import { checkRoute, checkSecrets, settingsOf } from './settings.js';
import { pinnedBundle, pinTarget, triggerOf } from './target.js';

export async function bindWebhook(
  services: Services,
  caller: Caller,
  routeKey: string,
  body: BindingBody,
): Promise<BindingView> {
  const { hmacSecret = '', previousHmacSecret, follow } = body;
  const secrets = previousHmacSecret ? [hmacSecret, previousHmacSecret] : [hmacSecret];
  refuseIfConfigured(services, routeKey);
  checkRoute(routeKey, body);
  checkSecrets(secrets);
  if ((body.scheme ?? body.promptTemplate ?? body.promptJsonPath) === undefined)
    throw refuse(
      'PROMPT_MAPPING_REQUIRED',
      'Give `promptTemplate` or `promptJsonPath`, or name a `scheme` to pass on the whole body.',
    );

  const { pin, bundle } = await pinTarget(services, caller, body);
  const seal = body.enableUnattendedEffects ? sealUnattendedEffects(caller, triggerOf(routeKey), bundle[0]) : undefined;
  const encrypt = (text: string) => services.store.secrets.encrypt(triggerOf(routeKey), text);
  const binding: Binding = {
    routeKey,
    owner: { scope: caller.scope, subject: caller.subject },
    settings: settingsOf(body),
    pin,
    follow,
    secrets: await Promise.all(secrets.map(encrypt)),
    unattended: seal && (await encrypt(JSON.stringify(seal))),
  };
  if (await services.store.webhooks.bind(binding)) return viewOfBinding(services, binding);
  throw refuse('ROUTE_OWNED_BY_OTHER_SCOPE', `Another scope has the route '${routeKey}'. Choose another key.`);
}

export async function unbindWebhook(services: Services, { scope }: Caller, routeKey: string): Promise<void> {
  refuseIfConfigured(services, routeKey);
  if (routeKeySchema.safeParse(routeKey).success && (await services.store.webhooks.unbind(scope, routeKey))) return;
  throw refuse('ROUTE_NOT_FOUND', `This scope has no route '${routeKey}'.`);
}

export async function listWebhooks(services: Services, { scope }: Caller): Promise<BindingView[]> {
  const { config, store } = services;
  const configured = Object.entries(config.webhooks).filter(([, entry]) => ownerOf(entry).scope === scope);
  const bound = (await store.webhooks.list(scope)).filter(({ routeKey }) => !configuredEntry(config, routeKey));
  return [
    ...(await Promise.all(configured.map(([routeKey, entry]) => viewOfEntry(services, routeKey, entry)))),
    ...bound.map((binding) => viewOfBinding(services, binding)),
  ];
}

export async function boundRoute(services: Services, binding: Binding): Promise<WebhookRoute> {
  const { routeKey, owner, settings, pin, follow, unattended } = binding;
  const decrypt = (text: string) => services.store.secrets.decrypt(triggerOf(routeKey), text);
  async function target() {
    if (follow) return pinTarget(services, owner, { definitionActorId: actorIdOf({ id: pin.entryId }) });
    const bundle = await pinnedBundle(services, owner, pin, 'PUT the binding again.');
    return { bundle, seal: unattended ? (JSON.parse(await decrypt(unattended)) as UnattendedSeal) : undefined };
  }
  return { owner, settings, secrets: await Promise.all(binding.secrets.map(decrypt)), target };
}

function refuseIfConfigured({ config }: Services, routeKey: string): void {
  if (configuredEntry(config, routeKey))
    throw refuse('ROUTE_RESERVED_BY_HOST', `The route '${routeKey}' comes from the configuration. Choose another key.`);
}

const addressOf = ({ config }: Services, routeKey: string) => ({
  routeKey,
  deliveryUrl: `${config.public_url?.replace(/\/$/, '') ?? ''}/api/workflow-webhooks/${routeKey}`,
});

const viewOfPin = ({ name, entryId, revisionId }: Pin, follow?: 'latest') => ({
  workflowName: name,
  definitionActorId: actorIdOf({ id: entryId }),
  targetRevisionId: follow ? undefined : revisionId,
});

function viewOfBinding(
  services: Services,
  { routeKey, owner, settings, pin, follow, secrets, unattended }: Binding,
): BindingView {
  return {
    ...addressOf(services, routeKey),
    ...viewOfPin(pin, follow),
    ...settings,
    scopeId: owner.scope,
    follow,
    hmacSecretSet: true,
    previousHmacSecretSet: secrets.length > 1,
    unattendedEffectsEnabled: unattended !== undefined,
    configured: false,
  };
}

async function viewOfEntry(services: Services, routeKey: string, entry: ConfiguredWebhook): Promise<BindingView> {
  const pin = entry.follow ? undefined : await services.store.webhooks.pinned(pinIdOf(routeKey, entry));
  return {
    ...addressOf(services, routeKey),
    ...(pin ? viewOfPin(pin) : { workflowName: entry.workflow, definitionActorId: entry.definitionActorId }),
    ...settingsOf(entry),
    scopeId: ownerOf(entry).scope,
    follow: entry.follow,
    hmacSecretSet: true,
    previousHmacSecretSet: entry.previousHmacSecret !== undefined,
    unattendedEffectsEnabled: entry.enableUnattendedEffects === true,
    configured: true,
  };
}
