import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import which from 'which';
import { Refusal } from '../schemas/refusal.js';

async function configuredBinary(path: string): Promise<string> {
  const found = await which(path, { nothrow: true });
  if (found) return resolve(found);
  const message = `TEMPORAL_CLI_PATH is ${path}, which is not an executable file. Point it at the Temporal CLI, or unset it.`;
  throw new Refusal('invalid', 'TEMPORAL_CLI_NOT_FOUND', message);
}

/** The path of the Temporal CLI, which is installed into the user's cache if this machine has none. */
export async function findTemporalBinary(onNotice?: (text: string) => void): Promise<string> {
  if (process.env.TEMPORAL_CLI_PATH) return configuredBinary(process.env.TEMPORAL_CLI_PATH);

  const onPath = await which('temporal', { nothrow: true });
  if (onPath) return onPath;

  const cache = envPaths('fermata', { suffix: '' }).cache;
  const cached = join(cache, process.platform === 'win32' ? 'temporal.exe' : 'temporal');
  if (!existsSync(cached)) {
    const { installTemporal } = await import('./temporal-install.js');
    await installTemporal(cached, onNotice);
  }
  return cached;
}
