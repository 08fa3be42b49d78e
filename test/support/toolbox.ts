import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createMasker } from '../../integrations/masking.js';
import { loadPlugins } from '../../integrations/plugins/load.js';
import { openToolbox } from '../../integrations/toolbox.js';
import { CallError } from '../../schemas/calls.js';
import { configSchema } from '../../schemas/config.js';
import { openStore } from '../../store/store.js';

const opened = [];

/** A toolbox on a configuration and files in a folder of its own, with shorthands for its calls. */
export async function toolboxOf(settings, files = {}) {
  const baseDir = await mkdtemp(join(tmpdir(), 'fermata-tools-'));
  opened.push(() => rm(baseDir, { recursive: true }));
  for (const [name, text] of Object.entries(files)) await writeFile(join(baseDir, name), text);
  const config = { ...configSchema.parse(settings), baseDir, dataDir: baseDir };
  const store = await openStore({ dataDir: baseDir });
  opened.push(() => store.close());
  const toolbox = openToolbox({ config, store, plugins: await loadPlugins(config) });
  opened.push(() => toolbox.close());

  const context = async (overrides = {}) => ({
    run: { runId: 'run-1', workflow: 'demo', scope: 'default', subject: 'local', ancestors: [], budgets: [] },
    step: { executionId: '1', stepId: 'step', declaredId: 'step' },
    callId: 'call-1',
    idempotencyKey: 'key-1',
    signal: new AbortController().signal,
    masker: await createMasker(config, []),
    ...overrides,
  });
  return {
    baseDir,
    store,
    context,
    toolbox,
    connector: async (connector, request = {}, overrides = {}) =>
      toolbox.connector({ connector, secrets: {}, parameters: {}, ...request }, await context(overrides)),
    tool: async (tool, args = {}, request = {}, overrides = {}) =>
      toolbox.tool({ tool, arguments: JSON.stringify(args), timeoutMs: 30_000, ...request }, await context(overrides)),
    names: async (role, step = {}) =>
      (await toolbox.listTools({ role, step }, await context())).map(({ name }) => name),
  };
}

export async function closeToolboxes() {
  while (opened.length > 0) await opened.pop()();
}

export async function failureOf(call) {
  const outcome = await call.catch((error) => error);
  if (outcome instanceof CallError) return outcome.failure;
  throw new Error(`expected a CallError, got ${outcome instanceof Error ? outcome.stack : JSON.stringify(outcome)}`);
}
