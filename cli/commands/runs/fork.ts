import { InvalidArgumentError, type Command } from 'commander';
import { addInputOptions, readInput, type InputOptions } from '../../input.js';
import { configOf, examples, optionsOf } from '../../options.js';
import { printWarnings } from '../../outcome.js';
import { carryOn } from '../../run-control.js';
import { withSession } from '../../session.js';
import { print } from '../../terminal/output.js';

interface ForkOptions extends InputOptions {
  from?: string;
  set?: Record<string, string>;
  file?: string;
  latest?: boolean;
  force?: boolean;
  failedItems?: boolean;
}

function assignment(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('Write it as NAME=VALUE.');
  return { ...earlier, [text.slice(0, at)]: text.slice(at + 1) };
}

export function addFork(runs: Command): void {
  const command = runs.command('fork').description('start a new run from a step of an ended one');
  addInputOptions(command, "the fork's input, and its first step's")
    .argument('<run>')
    .option('--from <step>', 'where to start (default: the failed step, or the earliest that was undone)')
    .option('--failed-items', 'start at a fan-out, keep the items that succeeded, and run the rest')
    .option('--set <name=value>', "replace a step's value, or in version 1 a variable (repeatable)", assignment)
    .option('--file <path>', 'a corrected workflow file')
    .option('--latest', 'run the workflow and its children as the catalog has them now')
    .option('--force', 'allow skipping a step that was undone, or an input that the first step would not get')
    .addHelpText(
      'after',
      examples(
        'runs fork RUN',
        'runs fork RUN --failed-items',
        'runs fork RUN --from pay --set amount=200 --file refund.yaml',
      ),
    )
    .action(async (runId: string) => {
      const options = optionsOf<ForkOptions>(command);
      const config = await configOf(options);
      const { readValidWorkflow } = await import('../../workflow-files.js');
      const workflowYaml = options.file === undefined ? undefined : await readValidWorkflow(options.file, config);
      const input = await readInput(options, config.limits);
      const body = {
        startAtStepId: options.from,
        variableOverrides: options.set,
        latest: options.latest,
        force: options.force,
        failedItems: options.failedItems,
        workflowYaml,
        input,
      };
      await withSession(options, { worker: true, config }, async (session) => {
        const fork = await session.runs.fork(runId, body);
        await carryOn(session, fork, `Forked as run ${fork.runId}.`);
        if (!session.ownsEngine) printWarnings(fork);
        if (!session.ownsEngine && !options.json) print(fork.runId);
      });
    });
}
