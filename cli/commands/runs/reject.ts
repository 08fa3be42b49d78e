import type { Command } from 'commander';
import { examples, optionsOf } from '../../options.js';
import { answerWait } from '../../run-control.js';
import { APPROVALS } from '../../waits.js';

export function addReject(runs: Command): void {
  const command = runs.command('reject').description('reject a step or a tool call');
  command
    .argument('<run>')
    .argument('[step]', 'needed only when several wait')
    .option('--feedback <text>', 'why, for the workflow to use')
    .addHelpText('after', examples('runs reject RUN --feedback "No receipt"'))
    .action((runId: string, step?: string) => {
      const options = optionsOf<{ feedback?: string }>(command);
      const answer = { approved: false, feedback: options.feedback };
      return answerWait(options, runId, { kinds: APPROVALS, step, answer, done: 'Rejected' });
    });
}
