import type { Command } from 'commander';
import { examples, optionsOf } from '../../options.js';
import { answerWait } from '../../run-control.js';
import { APPROVALS } from '../../waits.js';

export function addApprove(runs: Command): void {
  const command = runs.command('approve').description('approve a step or a tool call');
  command
    .argument('<run>')
    .argument('[step]', 'needed only when several wait')
    .option('--edited <text>', 'approve this in place of the content')
    .addHelpText('after', examples('runs approve RUN', 'runs approve RUN review --edited "Refund 200"'))
    .action((runId: string, step?: string) => {
      const options = optionsOf<{ edited?: string }>(command);
      const answer = { approved: true, editedContent: options.edited };
      return answerWait(options, runId, { kinds: APPROVALS, step, answer, done: 'Approved' });
    });
}
