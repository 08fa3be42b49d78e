import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import which from 'which';
import { messageOf, Refusal } from '../schemas/refusal.js';
import { withLock } from './file-lock.js';

export interface BinarySource {
  name: string;
  /** Puts the binary somewhere in a folder that does not exist yet, and returns its path. */
  fetch(folder: string): Promise<string>;
}

const WAYS_TO_INSTALL = `Install it in one of these ways, then try again:
  brew install temporal
  conda install -c conda-forge temporalio-cli
  download it from https://docs.temporal.io/cli, and put it on PATH or set TEMPORAL_CLI_PATH`;

async function findIn(folder: string, pattern: RegExp): Promise<string> {
  const binary = (await readdir(folder, { recursive: true })).find((path) => pattern.test(path));
  if (!binary) throw new Error('it delivered no binary');
  return join(folder, binary);
}

const condaForge = (tool: string): BinarySource => ({
  name: `conda-forge, with ${tool}`,
  async fetch(folder) {
    const channel = ['--override-channels', '-c', 'conda-forge'];
    await execa(tool, ['create', '--yes', '--quiet', '--prefix', folder, ...channel, 'temporalio-cli'], {
      stdin: 'ignore',
    });
    return findIn(folder, /^bin\/temporal$|\btemporal\.exe$/);
  },
});

const sdkDownload: BinarySource = {
  name: "Temporal's download site",
  async fetch(folder) {
    await mkdir(folder);
    // The SDK downloads only on its way to starting a server.
    const { TestWorkflowEnvironment } = await import('@temporalio/testing');
    const environment = await TestWorkflowEnvironment.createLocal({
      server: { executable: { type: 'cached-download', downloadDir: folder }, log: { format: 'json', level: 'never' } },
    });
    await environment.teardown();
    return findIn(folder, /^temporal-/);
  },
};

function availableSources(): BinarySource[] {
  const tools = ['micromamba', 'mamba', 'conda'].filter((tool) => which.sync(tool, { nothrow: true }));
  return [...tools.map(condaForge), sdkDownload];
}

/** Installs the Temporal CLI at `target`, from the first source that works. */
export async function installTemporal(
  target: string,
  onNotice?: (text: string) => void,
  sources = availableSources(),
): Promise<void> {
  const staging = join(dirname(target), `${basename(target)}-staging`);
  const clearStaging = () => rm(staging, { recursive: true, force: true });
  await mkdir(dirname(target), { recursive: true });

  await withLock(`${target}.lock`, async () => {
    if (existsSync(target)) return;
    const failures: string[] = [];
    for (const source of sources) {
      onNotice?.(`Installing the Temporal CLI from ${source.name}. This happens once.`);
      try {
        await clearStaging();
        const binary = await source.fetch(staging);
        await execa(binary, ['--version']);
        return await rename(binary, target);
      } catch (error) {
        failures.push(`  from ${source.name}: ${messageOf(error).trim().split('\n').at(-1)}`);
      } finally {
        await clearStaging();
      }
    }
    const message = ['Fermata needs the Temporal CLI, and could not install it', ...failures, WAYS_TO_INSTALL];
    throw new Refusal('unavailable', 'TEMPORAL_CLI_NOT_FOUND', message.join('\n'));
  });
}
