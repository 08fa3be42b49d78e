import { once } from 'node:events';
import type { Command } from 'commander';
import { interruption } from '../interrupts.js';
import { examples, optionsOf } from '../options.js';
import { withSession } from '../session.js';

export function addMcp(program: Command): void {
  const command = program.command('mcp').description('serve the workflow tools to an MCP client, on stdio');
  command.addHelpText('after', examples('mcp --data-dir ~/.fermata', 'mcp --server https://flows.example')).action(() =>
    withSession(optionsOf(command), { worker: true }, async (session) => {
      const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js');
      const { mcpServer } = await import('../../client/toolset/mcp-server.js');
      const server = mcpServer(await session.toolCalls());
      const ended = Promise.race([once(process.stdin, 'end'), interruption()]);
      await server.connect(new StdioServerTransport());
      await ended;
      await server.close();
    }),
  );
}
