import type { Command } from 'commander';
import type { StopBody } from '../../../schemas/signals.js';
import { EXIT } from '../../exit-codes.js';
import { examples, optionsOf } from '../../options.js';
import { reportOutcome } from '../../outcome.js';
import { carryOn } from '../../run-control.js';
import { withSession } from '../../session.js';

export function addStop(runs: Command): void {
  const command = runs.command('stop').description('stop a run and its children');
  command
    .argument('<run>')
    .option('--reason <text>', 'why, for the record')
    .option('--compensate', 'undo what the run has done, as a failure would')
    .addHelpText('after', examples('runs stop RUN --reason "Sent twice" --compensate'))
    .action(async (runId: string) => {
      const options = optionsOf<StopBody>(command);
      await withSession(options, { worker: true }, async (session) => {
        await session.runs.stop(runId, { reason: options.reason, compensate: options.compensate });
        if (!session.ownsEngine) return carryOn(session, await session.runs.get(runId), `Stopping run ${runId}.`);
        const { runEnded } = await import('../../follow.js');
        const run = await runEnded(session.runs, runId);
        const exitCode = reportOutcome(run, options);
        process.exitCode = run.status === 'stopped' && !run.deadLetter ? EXIT.done : exitCode;
      });
    });
}
