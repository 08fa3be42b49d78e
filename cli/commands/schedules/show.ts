import type { Command } from 'commander';
import type { ScheduleView } from '../../../schemas/schedules.js';
import { examples, optionsOf } from '../../options.js';
import { withSession } from '../../session.js';
import { print, printError, printJson } from '../../terminal/output.js';
import { formatTable } from '../../terminal/table.js';

export function addList(parent: Command): void {
  const command = parent
    .command('list')
    .description('list the schedules')
    .addHelpText('after', examples('schedules list'));
  command.action(async () => {
    const options = optionsOf(command);
    const items: ScheduleView[] = [];
    await withSession(options, { worker: false }, async ({ schedules }) => {
      let cursor: string | undefined;
      do {
        const page = await schedules.list({ cursor });
        items.push(...page.items);
        cursor = page.nextCursor ?? undefined;
      } while (cursor !== undefined);
    });
    if (options.json) return printJson({ items });
    if (items.length === 0) return printError('No schedules.');
    const rows = items.map((item) => [
      item.scheduleId,
      item.workflow.workflowName,
      item.cronExpression,
      item.timezone,
      item.nextFireAt ?? 'disabled',
      `${item.lastFireAt ?? 'never'}${item.lastError && ' (failed)'}`,
    ]);
    print(formatTable([['SCHEDULE', 'WORKFLOW', 'CRON', 'ZONE', 'NEXT', 'LAST'], ...rows]));
  });
}

export function addShow(parent: Command): void {
  const command = parent
    .command('show')
    .description('show a schedule and its recent fires')
    .addHelpText('after', examples('schedules show close-books'));
  command.argument('<id>').action(async (id: string) => {
    const options = optionsOf(command);
    const detail = await withSession(options, { worker: false }, ({ schedules }) => schedules.get(id));
    if (options.json) return printJson(detail);
    const { schedule, recentFires } = detail;
    const facts = {
      Schedule: schedule.scheduleId,
      Name: schedule.displayName,
      Workflow: schedule.workflow.workflowName,
      Revision: schedule.workflow.revisionId,
      Input: schedule.workflow.prompt,
      Cron: `${schedule.cronExpression} (${schedule.timezone})`,
      Overlap: schedule.overlap,
      Next: schedule.nextFireAt ?? 'disabled',
      Note: schedule.note,
      Fires: `${schedule.fireCount}, of which ${schedule.failureCount} started no run`,
    };
    print(formatTable(Object.entries(facts).flatMap(([name, value]) => (value ? [[name, value]] : []))));
    const rows = recentFires.map((fire) => [
      fire.scheduledFireAt,
      fire.manual ? 'hand' : 'clock',
      fire.targetActorId || fire.error,
    ]);
    if (rows.length > 0) print(`\n${formatTable([['FIRED', 'BY', 'RUN'], ...rows])}`);
  });
}
