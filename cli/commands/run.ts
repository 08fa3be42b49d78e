import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import type { ExecutionMode } from '../../schemas/admission.js';
import type { StartBody } from '../../schemas/api.js';
import type { Config } from '../../schemas/config.js';
import { Refusal } from '../../schemas/refusal.js';
import { addInputOptions, readInput, type InputOptions } from '../input.js';
import { interruption } from '../interrupts.js';
import { configOf, examples, modeOption, optionsOf, repeated } from '../options.js';
import { prepareWorker, withSession } from '../session.js';
import { formatIssue } from '../terminal/issues.js';
import { printStyled } from '../terminal/output.js';
import type { WorkflowFile } from '../workflow-files.js';

export function addRun(program: Command): void {
  const command = program.command('run').description('run a workflow to its end');
  addInputOptions(command, "the run's input")
    .argument('<file|name>', 'a workflow file, or a name in the catalog')
    .option('--with <path>', 'a file or folder of workflows that it calls (repeatable)', repeated)
    .option('--attach <path>', 'a file for the run to read (repeatable)', repeated)
    .option('--confirm', 'show the calls that the files make to services, and confirm them for this run')
    .addOption(modeOption())
    .option('--debug', 'with --json, list what each step gave; skips the cache, and lets a draft run')
    .option('--no-cache', 'run a pure workflow even if its result is cached')
    .option('--strict-schema', 'refuse a typed tool argument whose type is not known')
    .option('--json', 'print the run view in place of the output')
    .addHelpText(
      'after',
      examples(
        'run summary.yaml --input "Text to sum up"',
        'run summary.yaml --input-file - < report.txt',
        'run invoice.yaml --attach invoice.pdf',
        'run order.yaml --with children/ --json',
      ),
    )
    .action(async (target: string) => {
      const options = optionsOf<
        InputOptions &
          Pick<StartBody, 'debug' | 'cache' | 'strictSchema'> & {
            with?: string[];
            attach?: string[];
            confirm?: boolean;
            mode?: ExecutionMode;
          }
      >(command);
      const config = await configOf(options);
      await prepareWorker(options, config);
      const files = await filesOf(target, options.with ?? [], config);
      const definition = files ? { workflowYamls: files.map(({ source }) => source) } : { workflow: target };
      const { confirmCalls } = await import('../confirm.js');
      const admission = {
        executionMode: options.mode,
        explicitRequestConfirmations:
          options.confirm && files
            ? await confirmCalls([files.flatMap(({ plan }) => plan ?? [])], config, options)
            : undefined,
      };
      const input = await readInput(options, config.limits);
      const { readAttachments } = await import('../attachments.js');
      const uploads = await readAttachments(options.attach ?? [], config.limits);
      const { debug, cache, strictSchema } = options;
      const { withFileNames } = await import('../workflow-files.js');
      const { followRun } = await import('../follow.js');
      process.exitCode = await withSession(options, { worker: true, config }, async (session) => {
        // Before the start, or an early Ctrl-C would leave the run going.
        const interrupted = interruption();
        const { runId } = await session.runs
          .start({ ...definition, ...admission, input, debug, cache, strictSchema }, { uploads })
          .catch((error: unknown) => {
            throw withFileNames(error, files);
          });
        return followRun(session, runId, { onInterrupt: 'stop', interrupted });
      });
    });
}

/** The checked files to send, or nothing if `target` is a name. */
async function filesOf(target: string, children: string[], config: Config): Promise<WorkflowFile[] | undefined> {
  const { checkWorkflowFiles, isFolder, requireValid } = await import('../workflow-files.js');
  const folder = await isFolder(target);
  const isPath = /^-$|[/\\]|\.(ya?ml|json)$/i.test(target) || (existsSync(target) && !folder);
  if (!isPath) {
    if (children.length === 0) return undefined;
    throw new Refusal(
      'invalid',
      'INVALID_USAGE',
      `--with needs a workflow file to run, and there is no file ${target}.`,
    );
  }
  if (folder)
    throw new Refusal('invalid', 'INVALID_USAGE', `${target} is a folder. Name one file, and add others by --with.`);
  const files = await checkWorkflowFiles([target, ...children], config);
  requireValid(files);
  if (process.stderr.isTTY)
    for (const warning of files.flatMap(({ issues }) => issues)) printStyled(formatIssue(warning));
  return files;
}
