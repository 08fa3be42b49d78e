import { type Command, Option } from 'commander';
import { Refusal } from '../../../schemas/refusal.js';
import type { ScheduleBody, ScheduleReceipt, ScheduleView } from '../../../schemas/schedules.js';
import { addInputOptions, type InputOptions, readInput } from '../../input.js';
import { configOf, examples, optionsOf } from '../../options.js';
import { type Session, withSession } from '../../session.js';
import { printError, printJson } from '../../terminal/output.js';

interface Settings extends InputOptions {
  cron?: string;
  workflow?: string;
  timezone?: string;
  overlap?: ScheduleBody['overlap'];
  revision?: string;
  name?: string;
  disabled?: boolean;
  unattended?: boolean;
}

export function addCreate(parent: Command): void {
  const command = parent.command('create').description('create a schedule');
  addSettings(command, (session, id, body) => session.schedules.create({ ...body(), scheduleId: id }))
    .option('--disabled', 'do not fire until it is enabled')
    .addHelpText(
      'after',
      examples(`schedules create close-books --cron "30 6 * * 1-5" --timezone Europe/Oslo --workflow ledger \\
    --input '{"day":"{{@schedule.run_date}}"}'`),
    );
}

export function addUpdate(parent: Command): void {
  const command = parent.command('update').description('change the settings that are given, and keep the rest');
  addSettings(command, async ({ schedules }, id, body) =>
    schedules.put(id, body((await schedules.get(id)).schedule)),
  ).addHelpText('after', examples('schedules update close-books --cron "0 7 * * 1-5"'));
}

type Save = (session: Session, id: string, body: (earlier?: ScheduleView) => ScheduleBody) => Promise<ScheduleReceipt>;

function addSettings(command: Command, save: Save): Command {
  command
    .argument('<id>')
    .option('--cron <expression>', 'five fields: minute, hour, day of month, month, day of week')
    .option('--workflow <name>', 'a workflow in the catalog')
    .option('--timezone <zone>', 'an IANA time zone (default: UTC)')
    .addOption(
      new Option('--overlap <policy>', 'while the last run goes on (default: allow)').choices([
        'allow',
        'skip',
        'queue',
      ]),
    )
    .option('--revision <id>', 'run this revision, and not the latest')
    .option('--name <text>', 'a name to show')
    .option('--unattended', 'let authored writes go out without approval; give it on every save');
  return addInputOptions(command, "each run's input").action(async (id: string) => {
    const options = optionsOf<Settings>(command);
    const config = await configOf(options);
    const prompt = await readInput(options, config.limits);
    await withSession(options, { worker: false, config }, async (session) => {
      const receipt = await save(session, id, (earlier) => bodyOf(options, prompt, earlier));
      if (options.json) return printJson(receipt);
      const { nextFireAt } = (await session.schedules.get(id)).schedule;
      printError(`Saved ${id}. ${nextFireAt ? `It fires next at ${nextFireAt}.` : 'It is disabled.'}`);
      for (const warning of receipt.warnings ?? []) printError(`Warning: ${warning}`);
      if (session.ownsEngine) printError('Schedules fire while `fermata dev` or a worker is running.');
    });
  });
}

function bodyOf(settings: Settings, prompt: string | undefined, earlier?: ScheduleView): ScheduleBody {
  const { cron = earlier?.cronExpression, workflow = earlier?.workflow.workflowName } = settings;
  if (cron === undefined || workflow === undefined)
    throw new Refusal('invalid', 'INVALID_USAGE', 'A schedule needs --cron and --workflow.');
  const keptRevision = settings.workflow === undefined ? earlier?.workflow.revisionId : undefined;
  return {
    cronExpression: cron,
    timezone: settings.timezone ?? earlier?.timezone,
    overlap: settings.overlap ?? earlier?.overlap,
    displayName: settings.name ?? earlier?.displayName,
    enabled: earlier?.enabled ?? !settings.disabled,
    headers: earlier?.headers,
    enableUnattendedEffects: settings.unattended,
    workflow: {
      workflowName: workflow,
      prompt: prompt ?? earlier?.workflow.prompt,
      revisionId: settings.revision ?? keptRevision,
    },
  };
}
