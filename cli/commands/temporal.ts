import type { Command } from 'commander';
import { Refusal } from '../../schemas/refusal.js';
import { withEngine } from '../engine.js';
import { EXIT } from '../exit-codes.js';
import { interruption } from '../interrupts.js';
import { configOf, optionsOf, type CommonOptions } from '../options.js';

export function addTemporal(program: Command): void {
  const command = program.command('temporal').description('the Temporal CLI, pointed at the server in use');
  command
    .argument('[arguments...]', 'as for `temporal`, such as: workflow list')
    .allowUnknownOption()
    .helpOption(false)
    .action(async (args: string[]) => {
      process.exitCode = await pointAtServer(args, optionsOf(command));
    });
}

async function pointAtServer(args: string[], options: CommonOptions): Promise<number> {
  if (args.length === 0 || args.some((arg) => /^(-h|--help|-v|--version|--address(=.*)?)$/.test(arg)))
    return temporal(args);
  if (options.server !== undefined) {
    const message = 'A gateway does not lead to its Temporal server. Set TEMPORAL_ADDRESS in place of --server.';
    throw new Refusal('invalid', 'INVALID_USAGE', message);
  }
  const config = await configOf(options);
  const { findGateway, findTemporalAddress } = await import('../../workers/data-folder.js');
  if (process.env.TEMPORAL_ADDRESS && !(await findGateway(config.dataDir))) return temporal(args);
  const address = await findTemporalAddress(config.dataDir);
  if (address) return temporal(args, address);
  // With a worker, since a query or a stack trace needs one to answer.
  return withEngine(config, { temporal: 'embedded', worker: true }, (engine) => temporal(args, engine.temporalAddress));
}

async function temporal(args: string[], embeddedAddress?: string): Promise<number> {
  const [{ execa }, { findTemporalBinary }] = await Promise.all([
    import('execa'),
    import('../../workers/temporal-binary.js'),
  ]);
  // The settings of another server, its key above all, are not for the embedded one.
  const unrelated = Object.entries(process.env).filter(([name]) => !name.startsWith('TEMPORAL_'));
  const env = embeddedAddress ? { ...Object.fromEntries(unrelated), TEMPORAL_ADDRESS: embeddedAddress } : process.env;
  const child = execa(await findTemporalBinary(), args, { stdio: 'inherit', reject: false, env, extendEnv: false });
  void interruption().then((signal) => child.kill(signal));
  return (await child).exitCode ?? EXIT.failed;
}
