import type { Command } from 'commander';
import { withEngine } from '../engine.js';
import { interruption } from '../interrupts.js';
import { configOf, examples, optionsOf } from '../options.js';
import { print } from '../terminal/output.js';

export function addWorker(program: Command): void {
  const command = program.command('worker').description('execute runs, against the Temporal at TEMPORAL_ADDRESS');
  command.addHelpText('after', examples('worker --config /etc/fermata.yaml')).action(async () => {
    const config = await configOf(optionsOf(command));
    const interrupted = interruption();
    await withEngine(config, { temporal: 'external', worker: true }, async ({ temporalAddress }) => {
      print(`The worker is ready, on Temporal at ${temporalAddress}.`);
      await interrupted;
    });
  });
}
