import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import type { StartBody } from '../../schemas/api.js';
import type { Config } from '../../schemas/config.js';
import { Refusal } from '../../schemas/refusal.js';
import { addInputOptions, readInput, type InputOptions } from '../input.js';
import { configOf, examples, optionsOf, repeated } from '../options.js';
import { withSession } from '../session.js';
import { formatIssue } from '../terminal/issues.js';
import { printStyled } from '../terminal/output.js';

export function addRun(program: Command): void {
  const command = program.command('run').description('run a workflow to its end');
  addInputOptions(command, "the run's input")
    .argument('<file|name>', 'a workflow file, or a name in the catalog')
    .option('--with <path>', 'a file or folder of workflows that it calls (repeatable)', repeated)
    .option('--json', 'print the run view in place of the output')
    .addHelpText(
      'after',
      examples(
        'run summary.yaml --input "Text to sum up"',
        'run summary.yaml --input-file - < report.txt',
        'run order.yaml --with children/ --json',
      ),
    )
    .action(async (target: string) => {
      const options = optionsOf<InputOptions & { with?: string[] }>(command);
      const config = await configOf(options);
      const definition = await definitionOf(target, options.with ?? [], config);
      const input = await readInput(options, config.limits);
      const { followRun } = await import('../follow.js');
      process.exitCode = await withSession(options, { worker: true, config }, async (session) => {
        const { runId } = await session.runs.start({ ...definition, input });
        return followRun(session, runId, { onInterrupt: 'stop' });
      });
    });
}

async function definitionOf(target: string, children: string[], config: Config): Promise<StartBody> {
  const { checkWorkflowFiles, isFolder, validSources } = await import('../workflow-files.js');
  const folder = await isFolder(target);
  const isPath = /^-$|[/\\]|\.(ya?ml|json)$/i.test(target) || (existsSync(target) && !folder);
  if (!isPath) {
    if (children.length === 0) return { workflow: target };
    throw new Refusal(
      'invalid',
      'INVALID_USAGE',
      `--with needs a workflow file to run, and there is no file ${target}.`,
    );
  }
  if (folder)
    throw new Refusal('invalid', 'INVALID_USAGE', `${target} is a folder. Name one file, and add others by --with.`);
  const files = await checkWorkflowFiles([target, ...children], config);
  const workflowYamls = validSources(files);
  if (process.stderr.isTTY)
    for (const warning of files.flatMap(({ issues }) => issues)) printStyled(formatIssue(warning));
  return { workflowYamls };
}
