import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, type ConnectionLike } from '@temporalio/client';
import type { DataConverter } from '@temporalio/common';
import { readCredential } from '../integrations/credentials.js';
import { loadPlugins } from '../integrations/plugins/load.js';
import { openToolbox, type Toolbox } from '../integrations/toolbox.js';
import type { Config } from '../schemas/config.js';
import { messageOf, Refusal } from '../schemas/refusal.js';
import { isPostgresUrl, isS3Url } from '../store/back-ends.js';
import { openStore, type Store } from '../store/store.js';
import { payloadEncryption } from './temporal/payload-encryption.js';
import { builtinTools } from './builtin-tools.js';
import { payloadStorage } from './temporal/payload-storage.js';

const READY_TIMEOUT_MS = 2000;

const URLS = {
  database: { fits: isPostgresUrl, example: 'postgres://user:password@host/name' },
  blobs: { fits: isS3Url, example: 's3://bucket/prefix' },
};

/** What every operation and activity works with. */
export interface Services {
  config: Config;
  store: Store;
  temporal: Client;
  dataConverter: DataConverter;
  plugins: Awaited<ReturnType<typeof loadPlugins>>;
  /** Shared by runs and static checks, so that a process starts each MCP server once. */
  toolbox: Toolbox;
  /** Whether the namespace has the search attributes. */
  searchable: boolean;
  temporalUiUrl?: string;
  /** Whether a worker shares the connection, and can be handed a run's first task. */
  eagerStart: boolean;
}

interface TemporalAccess {
  connection: ConnectionLike;
  namespace: string;
  searchable: boolean;
  temporalUiUrl?: string;
  eagerStart?: boolean;
}

export async function openServices(config: Config, access: TemporalAccess): Promise<Services> {
  const { connection, namespace, searchable, temporalUiUrl = config.temporal_ui_url, eagerStart = false } = access;
  const plugins = await loadPlugins(config);
  const store = await openStore({
    dataDir: config.dataDir,
    database: placeOf(config, 'database', await readSetting(config, 'database')),
    blobs: placeOf(config, 'blobs', await readSetting(config, 'blobs')),
    secretKey: await readSetting(config, 'secret_key'),
  });
  const payloadCodecs = [payloadEncryption(() => store.readKey(), { encrypts: config.encrypt_payloads === true })];
  const dataConverter = { externalStorage: payloadStorage(store.blobs), payloadCodecs };
  const temporal = new Client({ connection, namespace, dataConverter });
  const toolbox = openToolbox({ config, store, plugins, builtinTools: builtinTools(() => services) });
  const services: Services = {
    config,
    store,
    temporal,
    dataConverter,
    plugins,
    toolbox,
    searchable,
    temporalUiUrl,
    eagerStart,
  };
  return services;
}

/** The connection stays open: it belongs to whoever made it. */
export async function closeServices({ store, toolbox }: Services): Promise<void> {
  await toolbox.close();
  await store.close();
}

export async function isReady({ store, temporal }: Services): Promise<boolean> {
  const { namespace } = temporal.options;
  const checks = await Promise.allSettled([
    Promise.race([store.lifecycle.oldestCheckMs(), tooLate()]),
    temporal.withDeadline(Date.now() + READY_TIMEOUT_MS, () =>
      temporal.workflowService.describeNamespace({ namespace }),
    ),
  ]);
  return checks.every(({ status }) => status === 'fulfilled');
}

async function tooLate(): Promise<never> {
  await sleep(READY_TIMEOUT_MS, undefined, { ref: false });
  throw new Error('No answer in time.');
}

async function readSetting(config: Config, key: 'database' | 'blobs' | 'secret_key'): Promise<string | undefined> {
  const reference = config[key];
  try {
    return reference === undefined ? undefined : await readCredential(reference, config.baseDir);
  } catch (cause) {
    throw new Refusal('invalid', 'INVALID_CONFIG', `Cannot read \`${key}\`: ${messageOf(cause)}`, { cause });
  }
}

function placeOf({ baseDir }: Config, key: keyof typeof URLS, place: string | undefined): string | undefined {
  if (place === undefined || URLS[key].fits(place)) return place;
  if (!place.includes('://')) return resolve(baseDir, place);
  throw new Refusal('invalid', 'INVALID_CONFIG', `\`${key}\` must be a path, or a URL like ${URLS[key].example}.`);
}
