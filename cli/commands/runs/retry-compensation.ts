import type { Command } from 'commander';
import { examples, optionsOf } from '../../options.js';
import { carryOn } from '../../run-control.js';
import { withSession } from '../../session.js';

export function addRetryCompensation(runs: Command): void {
  const command = runs.command('retry-compensation').description('resume a rollback that could not finish');
  command
    .argument('<run>')
    .addHelpText('after', examples('runs retry-compensation RUN'))
    .action((runId: string) =>
      withSession(optionsOf(command), { worker: true }, async (session) => {
        await session.runs.retryCompensation(runId);
        await carryOn(session, await session.runs.get(runId), `Resumed the rollback of run ${runId}.`);
      }),
    );
}
