#!/usr/bin/env node
import { CommanderError } from 'commander';
import { Refusal } from '../schemas/refusal.js';
import { EXIT } from './exit-codes.js';
import { createProgram } from './program.js';
import { formatRefusal } from './terminal/issues.js';
import { flush, printJson, printStyled } from './terminal/output.js';

// A reader that has seen enough, as `head` does, is no failure. Carrying on lets the engine shut down in order.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
}

let wantsJson = false;
try {
  await createProgram()
    .hook('preAction', (_program, command) => void (wantsJson = command.getOptionValue('json') === true))
    .parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.invalid;
  } else if (error instanceof Refusal) {
    printStyled(formatRefusal(error));
    if (wantsJson) printJson({ ...error.details, code: error.code, message: error.message, issues: error.issues });
    process.exitCode = EXIT.invalid;
  } else {
    console.error(error);
    process.exitCode = EXIT.failed;
  }
}

// A plug-in's timer or socket must not keep a finished command alive.
await flush();
process.exit();
