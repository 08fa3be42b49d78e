import type { Command } from 'commander';
import { configOf, examples, optionsOf } from '../options.js';
import { print, printJson } from '../terminal/output.js';

export function addGraph(program: Command): void {
  const command = program.command('graph').description('print a workflow as a Mermaid flowchart');
  command
    .argument('<file>', 'a workflow file; - is stdin')
    .option('--json', 'print {nodes, edges}')
    .addHelpText('after', examples('graph refund.yaml', 'graph refund.yaml > refund.mmd'))
    .action(async (path: string) => {
      const options = optionsOf(command);
      const [config, { readPlan }, { graphOf }, { mermaidOf }] = await Promise.all([
        configOf(options),
        import('../workflow-files.js'),
        import('../../language/graph.js'),
        import('../../language/mermaid.js'),
      ]);
      const graph = graphOf(await readPlan(path, config));
      if (options.json) printJson(graph);
      else print(mermaidOf(graph));
    });
}
