import type { Command } from 'commander';
import { addInputOptions, readInput, type InputOptions } from '../../input.js';
import { configOf, examples, optionsOf } from '../../options.js';
import { answerWait } from '../../run-control.js';
import { QUESTIONS } from '../../waits.js';

export function addAnswer(runs: Command): void {
  const command: Command = runs.command('answer').description('answer a question, or give a secret');
  addInputOptions(command, 'the answer')
    .argument('<run>')
    .argument('[step]', 'needed only when several wait')
    .addHelpText(
      'after',
      examples('runs answer RUN --input Berlin', 'runs answer RUN token --input-file - < token.txt'),
    )
    .action(async (runId: string, step?: string) => {
      const options = optionsOf<InputOptions>(command);
      const text = await readInput(options, (await configOf(options)).limits);
      if (text === undefined) command.error('error: give the answer by --input or --input-file');
      // The line break that ends a file is no part of a password.
      const userInput = options.inputFile === undefined ? text : text.replace(/\r?\n$/, '');
      await answerWait(options, runId, {
        kinds: QUESTIONS,
        step,
        answer: { approved: true, userInput },
        done: 'Answered',
      });
    });
}
