import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';

export function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

async function commandLine(pid: number): Promise<string> {
  if (process.platform === 'linux') return readFile(`/proc/${pid}/cmdline`, 'utf8');
  return (await promisify(execFile)('ps', ['-ww', '-o', 'args=', '-p', `${pid}`])).stdout;
}

/** Process ids are reused, so an id read from a file means something only together with an argument. */
export async function runsWith(pid: number, argument: string): Promise<boolean> {
  if (!exists(pid)) return false;
  if (process.platform === 'win32') return true;
  return (await commandLine(pid).catch(() => '')).includes(argument);
}
