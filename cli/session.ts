import type { CatalogOperations } from '../client/catalog/operations.js';
import type { RunOperations } from '../client/runs/operations.js';
import type { ScheduleOperations } from '../client/schedules/operations.js';
import type { CallTool } from '../client/toolset/mcp-server.js';
import type { Config } from '../schemas/config.js';
import { LOCAL_CALLER } from '../schemas/run.js';
import { withEngine } from './engine.js';
import { configOf, type CommonOptions } from './options.js';

export interface Session {
  runs: RunOperations;
  catalog: CatalogOperations;
  /** Loaded on demand, as it brings in the MCP server. */
  toolCalls(): Promise<CallTool>;
  schedules: ScheduleOperations;
  options: CommonOptions;
  /** The engine lives in this process, so runs may pause when the command ends. */
  ownsEngine: boolean;
}

/** Uses `--server`, else a `fermata dev` on the data folder, else TEMPORAL_ADDRESS, else the embedded engine. */
export async function withSession<Result>(
  options: CommonOptions,
  needs: { worker: boolean; config?: Config },
  use: (session: Session) => Promise<Result>,
): Promise<Result> {
  const through = async (url: string) => {
    const { remoteRuns } = await import('../client/remote/runs.js');
    const { remoteCatalog } = await import('../client/remote/catalog.js');
    const { remoteSchedules } = await import('../client/schedules/remote.js');
    const remote = { url, apiKey: process.env.FERMATA_API_KEY };
    return use({
      runs: remoteRuns(remote),
      catalog: remoteCatalog(remote),
      schedules: remoteSchedules(remote),
      toolCalls: async () => (await import('../client/toolset/remote-calls.js')).callsThrough(remote),
      options,
      ownsEngine: false,
    });
  };
  if (options.server !== undefined) return through(options.server);

  const config = needs.config ?? (await configOf(options));
  const { findGateway } = await import('../workers/data-folder.js');
  const gateway = await findGateway(config.dataDir);
  if (gateway) return through(gateway);

  const temporal = process.env.TEMPORAL_ADDRESS ? 'external' : 'embedded';
  return withEngine(config, { temporal, worker: needs.worker }, async ({ services }) => {
    const { runOperations } = await import('../client/runs/local.js');
    const { catalogOperations } = await import('../client/catalog/local.js');
    const { scheduleOperations } = await import('../client/schedules/local.js');
    const schedules = scheduleOperations(services, LOCAL_CALLER);
    const catalog = catalogOperations(services, LOCAL_CALLER);
    const toolCalls = async () => (await import('../client/toolset/mcp-server.js')).callsAs(services, LOCAL_CALLER);
    return use({
      runs: runOperations(services, LOCAL_CALLER),
      catalog,
      toolCalls,
      schedules,
      options,
      ownsEngine: true,
    });
  });
}
