import type { Command } from 'commander';
import { examples } from '../options.js';
import { print } from '../terminal/output.js';

export function addInit(program: Command): void {
  program
    .command('init')
    .description('write a starter workflow, its test and a configuration')
    .argument('[dir]', 'where to write them; files that exist are kept', '.')
    .addHelpText('after', examples('init', 'init flows'))
    .action(async (folder: string) => {
      const { writeStarter } = await import('../starter.js');
      for (const [fate, path] of await writeStarter(folder)) print(`${fate.padEnd(5)} ${path}`);
      const where = folder === '.' ? 'Next:' : `Next, in ${folder}:`;
      print(`\n${where}\n  fermata test\n  fermata run announce.yaml --input "Lunch is at noon."`);
    });
}
