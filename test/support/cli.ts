import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { built, scratch, until } from './temporal.js';

const BIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

interface CommandOptions {
  /** By default a new, empty folder. */
  cwd?: string;
  env?: Record<string, string | undefined>;
  stdin?: string | Uint8Array;
}

/** Starts the built `fermata` in a process group of its own. End it with `stop` or `kill`. */
export async function daemon(args: string[], { cwd = scratch(), env, stdin }: CommandOptions = {}) {
  await built();
  const child = spawn(process.execPath, [BIN, ...args], { cwd, env: { ...process.env, ...env }, detached: true });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  // A command may end without reading its input.
  child.stdin.on('error', () => {}).end(stdin);
  let hasExited = false;
  const exited = once(child, 'close').then(([code]) => {
    hasExited = true;
    return { code: code as number | null, ...output };
  });

  return {
    pid: child.pid,
    cwd,
    /** What it has printed so far. */
    output,
    exited,
    /** Waits for a match on stdout or stderr. */
    printed: (pattern: RegExp) =>
      until(`the command to print ${pattern}`, () => {
        const match = pattern.exec(output.stdout) ?? pattern.exec(output.stderr);
        if (!match && hasExited) throw new Error(`The command ended without printing ${pattern}:\n${output.stderr}`);
        return match;
      }),
    /** Signals the command alone. */
    stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal);
      return exited;
    },
    /** Kills the command and all that it started. */
    kill() {
      try {
        process.kill(-child.pid, 'SIGKILL');
      } catch (error) {
        if (error.code !== 'ESRCH') throw error;
      }
      return exited;
    },
  };
}

/** Runs the built `fermata` to its end. */
export async function cli(args: string[], options?: CommandOptions) {
  const command = await daemon(args, options);
  const limit = setTimeout(command.kill, 55_000);
  return command.exited.finally(() => clearTimeout(limit));
}
