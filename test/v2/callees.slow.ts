// Version 2 on Temporal, calling a service and a program, and reading what an earlier run gave.
import { describe, expect, test } from '@jest/globals';
import { loadWorkflow } from '../../language/document/load.js';
import { confirmationsOf, previewItems } from '../../operations/admission/terms.js';
import { catalogOperations } from '../../operations/catalog/local.js';
import { LOCAL_CALLER } from '../../schemas/run.js';
import { TOKEN, useServices } from '../admission/directory.js';
import { fileOf } from './marked.js';

const ECHO = { command: process.execPath, fixedArguments: ['-e', 'process.stdin.pipe(process.stdout)'] };
const world = useServices(() => ({ connectors: [{ name: 'echo', type: 'cli', cli: ECHO }] }));

describe('`http` with `service`', () => {
  async function call(keys: string, input?: unknown) {
    const workflowYaml = fileOf(`steps: [{ id: only, type: http, service: desk, ${keys} }]`);
    const items = previewItems([loadWorkflow(workflowYaml).plan], 'interactive');
    const explicitRequestConfirmations = confirmationsOf(items, { workflowId: 'test', revisionId: 'one' });
    const { runId } = await world.stack.runs.start({ workflowYaml, input, explicitRequestConfirmations });
    return world.stack.finished(runId);
  }

  test.concurrent("fills the route's slots, and gives the reply with its type", async () => {
    const { output } = await call(
      "path: '/tickets/@{{ input.id }}', query: { full: true, none: null, page: '@{{ input.id }}' }, returns: { url: string }",
      { id: 7 },
    );
    expect(output).toMatchObject({ status: 200, body: { url: '/api/tickets/7?full=true&page=7' } });
    expect(world.desk.calls.find(({ url }) => url.includes('/tickets/7')).headers.authorization).toContain(TOKEN);
  });

  test.concurrent('lets no value change the route', async () => {
    expect((await call("path: '/tickets/@{{ input.id }}'", { id: '../elsewhere' })).status).toBe('failed');
    expect(world.desk.calls.filter(({ url }) => url.includes('elsewhere'))).toEqual([]);
  });

  test.concurrent(
    'succeeds on an accepted status, and fails on any other or on a reply that does not fit',
    async () => {
      expect((await call('path: /gone, accept: [404]')).output).toEqual({ status: 404, headers: expect.anything() });
      expect((await call('path: /gone')).status).toBe('failed');
      expect((await call('path: /other, returns: { url: integer }')).error.code).toBe('INVALID_OUTPUT');
    },
  );
});

test.concurrent('a `connector` step hands its value to a program, and reads the reply by `returns`', async () => {
  const echo = (keys: string) =>
    world.stack.run(fileOf(`steps: [{ id: a, type: connector, connector: echo, ${keys} }]`));
  expect((await echo('value: { n: 2 }')).output).toEqual({ n: 2 });
  expect((await echo("value: '1.10', returns: string")).output).toBe('1.10');
  expect((await echo('value: two, returns: integer')).error.code).toBe('INVALID_OUTPUT');
});

test.concurrent("`last_run.output` is the last completed run's result, and a failed run does not count", async () => {
  const yaml = fileOf(`
    name: counter
    version: 2
    input: { by: integer }
    returns: { total: integer }
    steps:
      - { id: check, type: fail, if: '@{{ input.by < 0 }}' }
    output:
      total: @{{ last_run.?output.total.orValue(0) + input.by }}`);
  const { stack } = world;
  await catalogOperations(stack.platform, LOCAL_CALLER).create({ yaml });
  const add = async (by: number) =>
    stack.finished((await stack.runs.start({ workflow: 'counter', input: { by } })).runId);
  expect((await add(2)).output).toEqual({ total: 2 });
  expect((await add(-1)).status).toBe('failed');
  expect((await add(3)).output).toEqual({ total: 5 });
});
