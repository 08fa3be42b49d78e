import type { Command } from 'commander';
import { examples, optionsOf } from '../options.js';
import type { TestOptions } from '../testing/run-tests.js';

export function addTest(program: Command): void {
  const command = program.command('test').description('run *.test.yaml files against mocks, without a server');
  command
    .argument('[paths...]', 'test files, or folders that hold them', ['.'])
    .option('--case <text>', 'run only the cases with this in their name')
    .option('--junit <file>', 'write the results as JUnit XML too')
    .option('--json', 'print the results as JSON')
    .addHelpText('after', examples('test', 'test refund.test.yaml --case timeout', 'test flows/ --junit report.xml'))
    .action(async (paths: string[]) => {
      const { runTests } = await import('../testing/run-tests.js');
      process.exitCode = await runTests(paths, optionsOf<TestOptions>(command));
    });
}
