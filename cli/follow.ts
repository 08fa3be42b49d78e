import { Refusal } from '../schemas/refusal.js';
import { hasEnded, type Pending, type RunView } from '../schemas/run-view.js';
import { commandLine } from './answer-commands.js';
import { EXIT } from './exit-codes.js';
import { interruption } from './interrupts.js';
import { reportOutcome } from './outcome.js';
import type { Session } from './session.js';
import { hasTerminal, printError } from './terminal/output.js';
import { showProgress, type Progress } from './terminal/progress.js';
import { answersTaken, waitsEnded } from './waits.js';

interface FollowOptions {
  /** Ctrl-C stops a run that this command started, and only leaves any other. */
  onInterrupt: 'stop' | 'leave';
  /** Progress before this time is not shown. */
  sinceMs?: number;
}

/** Follows a run until it ends, or waits with no terminal to ask on. Reports it, and gives the exit code. */
export async function followRun(session: Session, runId: string, { onInterrupt, sinceMs }: FollowOptions) {
  const { runs, options } = session;
  const leaving = new AbortController();
  const progress = showProgress(runs, runId, { enabled: process.stderr.isTTY, sinceMs });
  try {
    const result = await Promise.race([attend(session, runId, progress, leaving.signal), interruption()]);
    leaving.abort();
    if (typeof result !== 'string') {
      await progress.catchUp(result);
      progress.close();
      return reportOutcome(result, options);
    }
    progress.close();
    if (result === 'SIGINT' && onInterrupt === 'stop') await stopRun(session, runId);
    else printError(`The run is kept. To follow it again:\n  ${commandLine(options, 'watch', [runId])}`);
    return EXIT.interrupted;
  } finally {
    progress.close();
  }
}

async function attend({ runs }: Session, runId: string, progress: Progress, signal: AbortSignal) {
  for (;;) {
    const run = await runs.get(runId, { waitSeconds: 60, signal });
    if (hasEnded(run.status)) return run;
    const [wait] = run.pending;
    if (!wait) continue;
    if (!hasTerminal()) return run;
    await progress.catchUp(run);
    const outcome = await progress.whilePaused(() => askInPlace(runs, run, wait, signal));
    if (outcome === 'cancelled') return 'SIGINT';
    if (outcome === 'answered') await answersTaken(runs, runId, [wait]);
  }
}

async function askInPlace(runs: Session['runs'], run: RunView, wait: Pending, signal: AbortSignal) {
  const { ask } = await import('./terminal/prompts.js');
  const moot = new AbortController();
  const prompting = AbortSignal.any([signal, moot.signal]);
  // If the engine is lost meanwhile, the prompt goes too, and the next read of the run says why.
  void waitsEnded(runs, run.runId, [wait], prompting)
    .catch(() => {})
    .then(() => moot.abort());
  try {
    const send = await ask(wait, prompting);
    signal.throwIfAborted();
    if (!send && !moot.signal.aborted) return 'cancelled';
    if (!send) printError(`${wait.stepId} no longer waits: it was answered elsewhere, or its time ran out.`);
    await send?.(runs);
    return 'answered';
  } catch (error) {
    if (!(error instanceof Refusal) || !['conflict', 'invalid'].includes(error.kind)) throw error;
    printError(error.message);
    return 'refused';
  } finally {
    moot.abort();
  }
}

async function stopRun({ runs, options }: Session, runId: string): Promise<void> {
  printError('Stopping the run. Press Ctrl-C again to leave at once.');
  if (!hasEnded((await runs.get(runId)).status)) await runs.stop(runId, { reason: 'Interrupted with Ctrl-C' });
  reportOutcome(await runEnded(runs, runId), options);
}

export async function runEnded(runs: Session['runs'], runId: string): Promise<RunView> {
  for (;;) {
    const run = await runs.get(runId, { waitSeconds: 60 });
    if (hasEnded(run.status)) return run;
    await answersTaken(runs, runId, run.pending);
  }
}
