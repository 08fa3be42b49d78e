import { appendFileSync } from 'node:fs';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const say = (text) => ({ content: [{ type: 'text', text }] });
const note = (line) => appendFileSync('awkward.log', `${line}\n`);
const tools = {
  echo: ({ _meta }) => say(JSON.stringify(_meta)),
  fail: () => ({ ...say('out of stock'), isError: true }),
  crash() {
    note('crash');
    process.exit(1);
  },
  hang: (_params, { signal }) => new Promise(() => signal.addEventListener('abort', () => note('cancelled'))),
};
const names = Object.keys(tools);

const server = new Server({ name: 'awkward', version: '1' }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
  const page = Number(params?.cursor ?? 0);
  const nextCursor = page + 1 < names.length ? String(page + 1) : undefined;
  return { tools: [{ name: names[page], inputSchema: { type: 'object' } }], nextCursor };
});
server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) => tools[params.name](params, extra));
await server.connect(new StdioServerTransport());
