// Light to import: the embedded server starts first, and the SDK loads while it does.
import type { Platform } from '../operations/platform.js';
import type { Config } from '../schemas/config.js';
import type { ExternalTarget } from './connection.js';
import { prepareDataFolder } from './data-folder.js';
import { startThreadEarly } from './early-thread.js';
import { joinEmbeddedTemporal, type EmbeddedOptions } from './embedded-temporal.js';
import type { MetricsAddress } from './metrics-server.js';

export interface EngineOptions extends EmbeddedOptions, ExternalTarget {
  temporal: 'embedded' | 'external';
  /** Whether this process also runs workflows, activities and the reconciler. */
  worker: boolean;
  /** How long the worker's calls may take to finish when it closes. The rest are aborted, and made again elsewhere. */
  graceMs?: number;
  metrics?: MetricsAddress;
  /** It stays up for others, so it first checks the proofs of all that could run. A one-off command can then mend them. */
  serves?: boolean;
}

export interface Engine {
  platform: Platform;
  temporalAddress: string;
  temporalUiUrl?: string;
  /** Rejects when the worker or the embedded server is lost for good. */
  failed: Promise<never>;
  close(): Promise<void>;
}

type Closer = () => Promise<unknown>;

/** Closes everything, the last opened first, even if some of it fails to close. */
async function closeAll(closers: Closer[]): Promise<void> {
  const last = closers.pop();
  if (last) await last().finally(() => closeAll(closers));
}

async function observe(platform: Platform, { metrics }: EngineOptions, closers: Closer[]): Promise<void> {
  (await import('./run-log.js')).logRuns(platform.store);
  if (metrics) closers.push(await (await import('./metrics-server.js')).serveMetrics(platform, metrics));
  const { env } = process;
  const isTraced = env.OTEL_EXPORTER_OTLP_ENDPOINT || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT;
  const isOff = env.OTEL_SDK_DISABLED?.toLowerCase() === 'true' || env.OTEL_TRACES_EXPORTER === 'none';
  if (isTraced && !isOff) closers.push((await import('./tracing.js')).traceRuns(platform.store));
}

async function assemble(config: Config, options: EngineOptions, closers: Closer[]): Promise<Omit<Engine, 'close'>> {
  if (options.worker) startThreadEarly();
  await prepareDataFolder(config.dataDir);
  const embedded = options.temporal === 'embedded' ? await joinEmbeddedTemporal(config.dataDir, options) : undefined;
  if (embedded) closers.push(() => embedded.leave());

  const { connectEmbedded, connectExternal } = await import('./connection.js');
  const { prepareNamespace } = await import('./namespace.js');
  const { openPlatform, closePlatform } = await import('../operations/open-platform.js');
  const workerModule = options.worker ? await import('./worker.js') : undefined;

  await embedded?.untilListening();
  const temporal = await (embedded ? connectEmbedded(embedded.address) : connectExternal(options));
  closers.push(() => temporal.connection.close());

  const temporalUiUrl = embedded ? embedded.uiUrl : config.temporal_ui_url;
  const platform = await openPlatform(config, {
    connection: temporal.connection,
    namespace: temporal.namespace,
    searchable: await prepareNamespace(temporal, embedded !== undefined),
    temporalUiUrl,
    eagerStart: options.worker,
  });
  closers.push(() => closePlatform(platform));

  if (options.serves) await (await import('../operations/admission/scan.js')).scanAdmissions(platform);
  await observe(platform, options, closers);
  const worker = await workerModule?.startWorker(platform, temporal, options.graceMs);
  if (worker) closers.push(() => worker.close());

  const failed = Promise.race([embedded, worker].flatMap((part) => (part ? [part.failed] : [])));
  failed.catch(() => {});
  return { platform, temporalAddress: temporal.address, temporalUiUrl, failed };
}

export async function openEngine(config: Config, options: EngineOptions): Promise<Engine> {
  const closers: Closer[] = [];
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= closeAll(closers));
  try {
    return { ...(await assemble(config, options, closers)), close };
  } catch (error) {
    await close();
    throw error;
  }
}
