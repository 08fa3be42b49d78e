import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { cli } from '../support/cli.js';
import { everythingOverStdio } from '../support/mcp.js';
import { serve, serveModel } from '../support/servers.js';
import { filesHolding } from '../support/stored.js';
import { scratch } from '../support/temporal.js';

const env = {
  API_TOKEN: 'planted-api-4f9c2e71',
  MODEL_KEY: 'planted-model-77ab01d3',
  TOOL_TOKEN: 'planted-tool-0c5e9b42',
};

const WORKFLOW = `
name: echoes
steps:
  - {id: reply, type: http_post, parameters: {connector: api, path: /ok}}
  - {id: error, type: http_post, parameters: {connector: api, path: /fail}, on_error: {strategy: skip}}
  - {id: tool, type: tool_call, parameters: {tool: get-env, arguments: '{}'}}
  - {id: model, type: llm_call, input: hello}
  - {id: all, type: assign, parameters: {value: '\${reply} \${steps.error.error} \${tool} \${model} canary-in-clear'}}
  - {id: last, type: http_post, parameters: {connector: api, path: /fail}}`;

// The embedded engine keeps Temporal's histories, the store and the blobs in one folder, so searching it searches them all.
test('a credential that callees echo is in no history, store, blob, log or event', async () => {
  const api = await serve(({ url, headers }) => ({
    status: url === '/ok' ? 200 : 400,
    headers: { 'x-seen': headers.authorization },
    body: { error: `you sent ${headers.authorization}`, padding: 'x'.repeat(url === '/ok' ? 100_000 : 0) },
  }));
  const model = await serveModel(() => ({ text: ['your key is ', env.MODEL_KEY.slice(0, 9), env.MODEL_KEY.slice(9)] }));
  const auth = {
    type: 'secret_ref_header',
    headerName: 'Authorization',
    headerValuePrefix: 'Bearer ',
    secretRef: 'env:API_TOKEN',
  };
  const config = {
    providers: { local: { ...model.provider, api_key: 'env:MODEL_KEY' } },
    connectors: [
      { name: 'api', type: 'http', http: { baseUrl: api.url, allowedMethods: ['POST'], allowedPaths: ['/'], auth } },
    ],
    mcp_servers: { everything: { ...everythingOverStdio(), env: { TOKEN: 'env:TOOL_TOKEN' } } },
  };
  const cwd = scratch({ 'fermata.yaml': JSON.stringify(config), 'echoes.yaml': WORKFLOW });

  const { code, stdout, stderr } = await cli(['run', 'echoes.yaml', '--json'], { cwd, env });
  await Promise.all([api.close(), model.close()]);
  writeFileSync(join(cwd, 'output.log'), stdout + stderr);

  expect(code).toBe(1);
  expect(api.calls[0].headers.authorization).toBe(`Bearer ${env.API_TOKEN}`);
  expect(model.calls[0].headers.authorization).toBe(`Bearer ${env.MODEL_KEY}`);
  expect(api.calls.at(-1).body.match(/\[redacted\]/g)).toHaveLength(4);
  expect(filesHolding(cwd, 'canary-in-clear').join()).toMatch(/temporal/);
  for (const secret of Object.values(env)) expect(filesHolding(cwd, secret)).toEqual([]);
});
