import { setTimeout as sleep } from 'node:timers/promises';
import { onExit } from 'signal-exit';

export const KILL_AFTER_MS = 300;
export const HAS_PROCESS_GROUPS = process.platform !== 'win32';

/** Awaits a program that leads a process group. If `signal` aborts or Fermata exits first, the whole group is ended. */
export async function superviseGroup<T>(leader: Promise<T> & { pid?: number }, signal: AbortSignal): Promise<T> {
  const { pid } = leader;
  if (pid === undefined || !HAS_PROCESS_GROUPS) return leader;
  let ending: Promise<void> | undefined;
  const end = () => void (ending = endGroup(pid));
  signal.addEventListener('abort', end);
  const stopWatchingExit = onExit(() => void signalGroup(pid, 'SIGKILL'));
  try {
    return await leader;
  } finally {
    signal.removeEventListener('abort', end);
    // The leader may be gone while what it started still acts, and an undo must not overtake that.
    await ending;
    stopWatchingExit();
  }
}

async function endGroup(pid: number): Promise<void> {
  if (!signalGroup(pid, 'SIGTERM')) return;
  await sleep(KILL_AFTER_MS);
  signalGroup(pid, 'SIGKILL');
}

/** Whether any process was left to take the signal. */
function signalGroup(pid: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}
