import type { Command } from 'commander';
import { withEngine } from '../engine.js';
import { interruption } from '../interrupts.js';
import { configOf, examples, graceOption, optionsOf, wholeNumber } from '../options.js';
import { print } from '../terminal/output.js';

export function addWorker(program: Command): void {
  const command = program.command('worker').description('execute runs, against the Temporal at TEMPORAL_ADDRESS');
  command
    .option('--metrics-port <port>', 'serve /metrics, /healthz and /readyz on this port', wholeNumber(1, 65_535))
    .option('--metrics-host <address>', 'the address to serve them on', '127.0.0.1')
    .addOption(graceOption('calls'));
  command.addHelpText('after', examples('worker --config /etc/fermata.yaml')).action(async () => {
    const options = optionsOf<{ metricsPort?: number; metricsHost: string; grace: number }>(command);
    const { metricsPort: port, metricsHost: host, grace } = options;
    const metrics = port === undefined ? undefined : { port, host };
    const config = await configOf(options);
    const interrupted = interruption();
    await withEngine(
      config,
      { temporal: 'external', serves: true, worker: true, metrics, graceMs: grace * 1000 },
      async ({ temporalAddress }) => {
        print(`The worker is ready, on Temporal at ${temporalAddress}.`);
        await interrupted;
        print(`The worker is stopping, and gives its calls ${grace} s to finish.`);
      },
    );
  });
}
