import { afterAll, beforeAll } from '@jest/globals';
import { type Call, never, type Reply, serve, serveModel } from './servers.js';
import { type Stack, startStack } from './stack.js';
import { until } from './temporal.js';

const PLUGIN = `export default { name: 'bank', tools: { wire: { needsApproval: true, run: (args) => 'wired ' + args.amount } } };`;

/** A step that posts its input to a path of the connector `api`. */
export const post = (id: string, path: string, more = '') =>
  `{id: ${id}, type: http_post, parameters: {connector: api, path: "${path}"}${more && `, ${more}`}}`;

export const workflow = (name: string, steps: string[], root = '') =>
  `name: ${name}\n${root}\nsteps:\n${steps.map((step) => `  - ${step}`).join('\n')}`;

/**
 * A stack for the whole test file, with a connector `api`, a delivery target `desk` and a tool `wire` that needs
 * approval. The API echoes, but refuses a path with `fail` and never answers one with `hang`. Its model asks for two
 * wires, then says what came of them.
 */
export function useApiStack(settings: object = {}) {
  const replies = new Map<string, (call: Call) => Reply | Promise<Reply>>();
  const byPath = ({ url, body }: Call) =>
    url.includes('hang') ? never() : { status: url.includes('fail') ? 422 : 200, body };
  let api: Awaited<ReturnType<typeof serve>>, model: Awaited<ReturnType<typeof serveModel>>;

  const fixture = {
    stack: undefined as Stack,
    /** In place of the echo, by path. */
    replies,
    calls: (prefix: string) => api.calls.filter(({ url }) => url.startsWith(prefix)),
    /** The rest of each path that was called under a prefix. */
    paths: (prefix: string) => fixture.calls(prefix).map(({ url }) => url.slice(prefix.length)),
    called: (prefix: string, count = 1) => until(`a call to ${prefix}`, () => fixture.calls(prefix).length >= count),
    start: async (yaml: string | string[], input?: unknown) =>
      (await fixture.stack.runs.start({ workflowYamls: [yaml].flat(), input })).runId,
    /** All the events of a run, once it has ended. */
    async events(runId: string) {
      const events = [];
      for await (const event of await fixture.stack.runs.events(runId)) events.push(event);
      return events;
    },
  };

  beforeAll(async () => {
    api = await serve((call) => (replies.get(call.url) ?? byPath)(call));
    model = await serveModel(({ messages }) => {
      const answers = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
      const toolCalls = [1, 2].map((amount) => ({ name: 'wire', arguments: JSON.stringify({ amount }) }));
      return answers.length > 0 ? answers.join('|') : { toolCalls };
    });
    const http = { baseUrl: api.url, allowedMethods: ['GET', 'POST'], allowedPaths: ['/'] };
    fixture.stack = await startStack(
      {
        providers: { local: model.provider },
        connectors: [{ name: 'api', type: 'http', http }],
        delivery_targets: { desk: { type: 'http', url: `${api.url}/desk` } },
        plugins: ['./bank.mjs'],
        ...settings,
      },
      { files: { 'bank.mjs': PLUGIN } },
    );
  });
  afterAll(async () => {
    await fixture.stack.close();
    await Promise.all([api.close(), model.close()]);
  });
  return fixture;
}
