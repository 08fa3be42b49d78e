// The commands on one data folder share one Temporal server. Whichever finds none starts it, any of them
// restarts it, and the last to leave ends it.
import { join } from 'node:path';
import { messageOf, Refusal } from '../schemas/refusal.js';
import { findServer, lastServer, prepareDataFolder, type ServerPorts, type ServerRecord } from './data-folder.js';
import { isRunning, killServer, spawnServer, untilListening } from './dev-server.js';
import { lock, tryLock, withLock } from './file-lock.js';
import { freePort, LOOPBACK } from './ports.js';
import { repeat } from './repeat.js';
import { findTemporalBinary } from './temporal-binary.js';

const UI_PORT_OFFSET = 1000;
const WATCH_MS = 250;
const MAX_FAILED_RESTARTS = 20;

export interface EmbeddedOptions {
  /** By default a free one. */
  temporalPort?: number;
  ui?: boolean;
  onNotice?: (text: string) => void;
}

export interface EmbeddedTemporal {
  address: string;
  uiUrl?: string;
  untilListening(): Promise<void>;
  /** Rejects if the server has ended and cannot be restarted. */
  failed: Promise<never>;
  leave(): Promise<void>;
}

/** Held while a command joins, leaves or restarts the server. */
const changeLock = (dataDir: string) => join(dataDir, 'temporal-change.lock');
/** Shared by every command that uses the server. */
const useLock = (dataDir: string) => join(dataDir, 'temporal-use.lock');

function isUnused(dataDir: string): boolean {
  const release = tryLock(useLock(dataDir), 'exclusive');
  release?.();
  return release !== undefined;
}

async function choosePorts({ temporalPort, ui }: EmbeddedOptions): Promise<ServerPorts> {
  if (!temporalPort) return { port: await freePort(), uiPort: ui ? await freePort() : undefined };
  return { port: temporalPort, uiPort: ui ? temporalPort + UI_PORT_OFFSET : undefined };
}

async function findOrSpawn(binary: string, dataDir: string, options: EmbeddedOptions): Promise<ServerRecord> {
  const suits = ({ port, uiPort }: ServerPorts) =>
    port === (options.temporalPort || port) && (!options.ui || uiPort !== undefined);
  const running = await findServer(dataDir);

  // Other commands are connected to these ports, even if the server behind them has just ended.
  const shared = isUnused(dataDir) ? undefined : await lastServer(dataDir);
  if (shared) {
    if (!suits(shared)) {
      const where = `port ${shared.port}${shared.uiPort === undefined ? ', without a UI' : ''}`;
      options.onNotice?.(`Another command runs Temporal on this data folder (${where}), so this one shares it.`);
    }
    return running ?? spawnServer(binary, dataDir, shared);
  }

  // A server that nobody uses was left by a command that was killed.
  if (running && suits(running)) return running;
  if (running) await killServer(dataDir, running);
  return spawnServer(binary, dataDir, await choosePorts(options));
}

/** Returns while the server may still be starting, so that the caller can load its own code meanwhile. */
export async function joinEmbeddedTemporal(folder: string, options: EmbeddedOptions = {}): Promise<EmbeddedTemporal> {
  const dataDir = await prepareDataFolder(folder);
  const binary = await findTemporalBinary(options.onNotice);
  const joined = await withLock(changeLock(dataDir), async () => ({
    server: await findOrSpawn(binary, dataDir, options),
    stopUsing: await lock(useLock(dataDir), 'shared'),
  }));
  let { server } = joined;

  async function restartIfEnded(): Promise<void> {
    if (await isRunning(dataDir, server)) return;
    server = await withLock(
      changeLock(dataDir),
      async () => (await findServer(dataDir)) ?? spawnServer(binary, dataDir, server),
    );
    await untilListening(dataDir, server);
    failedRestarts = 0;
    options.onNotice?.('The Temporal server had ended, and was restarted.');
  }

  let failedRestarts = 0;
  let stopWatching: (() => Promise<void>) | undefined;
  let fail: (error: Error) => void;
  const failed = new Promise<never>((_, reject) => (fail = reject));
  failed.catch(() => {});

  function noteFailedRestart(cause: unknown): void {
    if (++failedRestarts < MAX_FAILED_RESTARTS) return;
    const message = `The Temporal server ended and cannot be restarted. ${messageOf(cause)}`;
    fail(new Refusal('unavailable', 'TEMPORAL_START_FAILED', message, { cause }));
  }

  return {
    address: `${LOOPBACK}:${server.port}`,
    uiUrl: server.uiPort === undefined ? undefined : `http://${LOOPBACK}:${server.uiPort}`,
    failed,
    async untilListening() {
      await untilListening(dataDir, server);
      stopWatching ??= repeat(WATCH_MS, restartIfEnded, noteFailedRestart);
    },
    async leave() {
      await stopWatching?.();
      await withLock(changeLock(dataDir), async () => {
        joined.stopUsing();
        if (isUnused(dataDir)) await killServer(dataDir, (await findServer(dataDir)) ?? server);
      });
    },
  };
}
