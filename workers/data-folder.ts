// What the commands that share a data folder tell each other.
import { mkdir, readdir, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, Refusal } from '../schemas/refusal.js';
import { isListening, LOOPBACK } from './ports.js';
import { exists, runsWith } from './processes.js';

export interface ServerPorts {
  port: number;
  uiPort?: number;
}

export interface ServerRecord extends ServerPorts {
  pid: number;
}

interface GatewayRecord {
  pid: number;
  url: string;
}

const SERVER_RECORD = 'temporal.json';
const GATEWAY_RECORD = 'gateway.json';

export const temporalDatabase = (realDataDir: string): string => join(realDataDir, 'temporal.db');

/** Creates the folder if need be, and returns its real path. */
export async function prepareDataFolder(dataDir: string): Promise<string> {
  try {
    await mkdir(dataDir, { recursive: true });
    // A folder that already holds files may be the user's project, which must stay visible to git.
    if ((await readdir(dataDir)).length === 0) await writeFile(join(dataDir, '.gitignore'), '*\n');
    return await realpath(dataDir);
  } catch (cause) {
    const message = `Cannot use ${dataDir} as the data folder (${messageOf(cause)}). Choose another with --data-dir.`;
    throw new Refusal('invalid', 'DATA_FOLDER_UNUSABLE', message, { cause });
  }
}

async function readRecord<T>(path: string): Promise<T | undefined> {
  try {
    return JSON.parse(await readFile(path, 'utf8')) as T;
  } catch {
    return undefined;
  }
}

async function writeRecord(path: string, record: object): Promise<void> {
  const partial = `${path}.${process.pid}`;
  await writeFile(partial, JSON.stringify(record));
  await rename(partial, path);
}

export function announceServer(dataDir: string, server: ServerRecord): Promise<void> {
  return writeRecord(join(dataDir, SERVER_RECORD), server);
}

/** The Temporal server that was started last, which may have ended since. */
export function lastServer(dataDir: string): Promise<ServerRecord | undefined> {
  return readRecord(join(dataDir, SERVER_RECORD));
}

/** The Temporal server that runs on this folder's database, though it may still be starting. */
export async function findServer(dataDir: string): Promise<ServerRecord | undefined> {
  const server = await lastServer(dataDir);
  return server && (await runsWith(server.pid, temporalDatabase(await realpath(dataDir)))) ? server : undefined;
}

export async function findTemporalAddress(dataDir: string): Promise<string | undefined> {
  const server = await findServer(dataDir);
  return server && (await isListening(server.port)) ? `${LOOPBACK}:${server.port}` : undefined;
}

/** Lets other commands on this folder find the gateway, until the returned function is called. */
export async function announceGateway(dataDir: string, url: string): Promise<() => Promise<void>> {
  const path = join(await prepareDataFolder(dataDir), GATEWAY_RECORD);
  await writeRecord(path, { pid: process.pid, url } satisfies GatewayRecord);
  return async () => {
    if ((await readRecord<GatewayRecord>(path))?.url === url) await rm(path, { force: true });
  };
}

export async function findGateway(dataDir: string): Promise<string | undefined> {
  const gateway = await readRecord<GatewayRecord>(join(dataDir, GATEWAY_RECORD));
  if (!gateway || !exists(gateway.pid)) return undefined;
  return (await isListening(Number(new URL(gateway.url).port || 80))) ? gateway.url : undefined;
}
