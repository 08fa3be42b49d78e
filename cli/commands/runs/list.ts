import { Option, type Command } from 'commander';
import type { RunQuery } from '../../../schemas/api.js';
import type { RunStatus } from '../../../schemas/run-view.js';
import { examples, optionsOf, wholeNumber } from '../../options.js';
import { withSession } from '../../session.js';
import { print, printError, printJson } from '../../terminal/output.js';
import { formatDuration, formatTable } from '../../terminal/table.js';

const STATUSES: RunStatus[] = ['running', 'waiting', 'completed', 'failed', 'stopped'];

export function addList(runs: Command): void {
  const command = runs.command('list').description('list runs, newest first');
  command
    .addOption(new Option('--status <status>', 'only runs in this state').choices(STATUSES))
    .option('--workflow <name>', 'only runs of this workflow')
    .option('--children', 'list child runs too')
    .option('--limit <count>', 'runs on a page', wholeNumber(1, 500), 20)
    .option('--cursor <cursor>', 'continue after an earlier page')
    .addHelpText('after', examples('runs list --status failed --workflow refund'))
    .action(async () => {
      const options = optionsOf<RunQuery>(command);
      const { status, workflow, children, limit, cursor } = options;
      const query = { status, workflow, children, limit, cursor };
      const page = await withSession(options, { worker: false }, (session) => session.runs.list(query));
      if (options.json) return printJson(page);
      if (page.items.length === 0) return printError('No runs.');
      const rows = page.items.map((run) => [
        run.runId,
        run.workflow,
        run.status,
        run.startedAt,
        formatDuration(run.startedAt, run.finishedAt),
      ]);
      print(formatTable([['RUN', 'WORKFLOW', 'STATUS', 'STARTED', 'TOOK'], ...rows]));
      if (page.nextCursor) printError(`There are more: add --cursor ${page.nextCursor}`);
    });
}
