import type { CatalogOperations } from '../schemas/operations/catalog.js';
import type { RunInspection, RunOperations } from '../schemas/operations/runs.js';
import type { ScheduleOperations } from '../schemas/operations/schedules.js';
import type { CallTool } from '../operations/toolset/mcp-server.js';
import type { MemoryOperations } from '../schemas/memories.js';
import type { Config } from '../schemas/config.js';
import { LOCAL_CALLER } from '../schemas/run.js';
import type { UsageQuery, UsageReport } from '../schemas/usage.js';
import { startThreadEarly } from '../workers/early-thread.js';
import { withEngine } from './engine.js';
import { configOf, type CommonOptions } from './options.js';

export interface Session {
  runs: RunOperations & RunInspection;
  catalog: CatalogOperations;
  /** Loaded on demand, as it brings in the MCP server. */
  toolCalls(): Promise<CallTool>;
  schedules: ScheduleOperations;
  memories: MemoryOperations;
  usage(query: UsageQuery): Promise<UsageReport>;
  options: CommonOptions;
  /** The gateway's, if the session has one. */
  url?: string;
  /** The engine lives in this process, so runs may pause when the command ends. */
  ownsEngine: boolean;
}

/** For a command that has files to check before it opens a session with a worker, if that will be in this process. */
export async function prepareWorker({ server }: CommonOptions, { dataDir }: Config): Promise<void> {
  const { findGateway } = await import('../workers/data-folder.js');
  if (server === undefined && !(await findGateway(dataDir))) startThreadEarly();
}

/** Uses `--server`, else a `fermata dev` on the data folder, else TEMPORAL_ADDRESS, else the embedded engine. */
export async function withSession<Result>(
  options: CommonOptions,
  needs: { worker: boolean; config?: Config },
  use: (session: Session) => Promise<Result>,
): Promise<Result> {
  const through = async (url: string) => {
    const { remoteRuns } = await import('../client/runs.js');
    const { remoteCatalog } = await import('../client/catalog.js');
    const { remoteSchedules } = await import('../client/schedules.js');
    const remote = { url, apiKey: process.env.FERMATA_API_KEY };
    return use({
      runs: remoteRuns(remote),
      catalog: remoteCatalog(remote),
      schedules: remoteSchedules(remote),
      memories: (await import('../client/memories.js')).remoteMemories(remote),
      usage: async (query) => (await import('../client/gateway.js')).createClient(remote).usage(query),
      toolCalls: async () => (await import('./remote-tool-calls.js')).callsThrough(remote),
      options,
      url,
      ownsEngine: false,
    });
  };
  if (options.server !== undefined) return through(options.server);

  const config = needs.config ?? (await configOf(options));
  const { findGateway } = await import('../workers/data-folder.js');
  const gateway = await findGateway(config.dataDir);
  if (gateway) return through(gateway);

  const temporal = process.env.TEMPORAL_ADDRESS ? 'external' : 'embedded';
  return withEngine(config, { temporal, worker: needs.worker }, async ({ platform }) => {
    const { runOperations } = await import('../operations/runs/local.js');
    const { runInspection } = await import('../operations/runs/inspection.js');
    const { catalogOperations } = await import('../operations/catalog/local.js');
    const { scheduleOperations } = await import('../operations/schedules/local.js');
    const schedules = scheduleOperations(platform, LOCAL_CALLER);
    const catalog = catalogOperations(platform, LOCAL_CALLER);
    const toolCalls = async () => (await import('../operations/toolset/mcp-server.js')).callsAs(platform, LOCAL_CALLER);
    return use({
      runs: { ...runOperations(platform, LOCAL_CALLER), ...runInspection(platform, LOCAL_CALLER) },
      catalog,
      toolCalls,
      schedules,
      memories: (await import('../operations/memories.js')).memoryOperations(platform, LOCAL_CALLER),
      usage: async (query) => (await import('../operations/usage.js')).reportUsage(platform, LOCAL_CALLER, query),
      options,
      ownsEngine: true,
    });
  });
}
