import { existsSync } from 'node:fs';
import { parse, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { z } from 'zod';
import type { Config } from '../../schemas/config.js';
import { messageOf, Refusal } from '../../schemas/refusal.js';
import { findStepSchema } from '../../schemas/steps/catalog.js';
import type { AgentKind, EventModule, HostCallback, Plugin, PluginStepType, PluginTool } from './plugin.js';

/** What all plug-ins add. Names are in lower case, but for those of tool sets and tools. */
export interface Plugins {
  toolSets: Map<string, Record<string, PluginTool>>;
  stepTypes: Map<string, PluginStepType>;
  hostCallbacks: Map<string, HostCallback>;
  eventModules: Map<string, EventModule>;
  agentKinds: Map<string, AgentKind>;
}

const run = z.custom((value) => typeof value === 'function', 'expected a function');
const jsonSchema = z.record(z.string(), z.json(), 'expected a JSON Schema').optional();
const named = (shape: z.ZodRawShape) =>
  z.record(z.string(), z.strictObject({ run, description: z.string().optional(), ...shape })).optional();

const pluginSchema = z.strictObject(
  {
    name: z.string().min(1).optional(),
    tools: named({
      inputSchema: jsonSchema,
      outputSchema: jsonSchema,
      needsApproval: z.boolean().optional(),
      pure: z.boolean().optional(),
      version: z.string().optional(),
    }),
    stepTypes: named({}),
    hostCallbacks: named({ version: z.string().optional() }),
    eventModules: named({}),
    agentKinds: named({}),
  },
  { error: ({ code }) => (code === 'invalid_type' ? 'its default export must be an object' : undefined) },
);

const refusal = (path: string, problem: string, cause?: unknown) =>
  new Refusal('invalid', 'INVALID_PLUGIN', `plug-in ${path}: ${problem}`, { cause });

export async function loadPlugins(config: Pick<Config, 'plugins' | 'baseDir' | 'mcp_servers'>): Promise<Plugins> {
  const plugins: Plugins = {
    toolSets: new Map(),
    stepTypes: new Map(),
    hostCallbacks: new Map(),
    eventModules: new Map(),
    agentKinds: new Map(),
  };

  for (const path of config.plugins) {
    const plugin = await importPlugin(path, config.baseDir);
    const add = <T>(
      kind: string,
      all: Map<string, T>,
      added: Record<string, T> = {},
      builtin?: (name: string) => unknown,
    ) => {
      for (const [name, definition] of Object.entries(added)) {
        const key = name.toLowerCase();
        if (all.has(key) || builtin?.(key)) throw refusal(path, `the ${kind} '${name}' already exists`);
        all.set(key, definition);
      }
    };
    add('step type', plugins.stepTypes, plugin.stepTypes, findStepSchema);
    add('host callback', plugins.hostCallbacks, plugin.hostCallbacks, (name) => name === 'deterministic_compute');
    add('event module', plugins.eventModules, plugin.eventModules);
    add('agent kind', plugins.agentKinds, plugin.agentKinds);
    if (!plugin.tools) continue;

    const name = plugin.name ?? parse(path).name;
    const taken = [...Object.keys(config.mcp_servers), ...plugins.toolSets.keys()];
    if (taken.some((other) => other.toLowerCase() === name.toLowerCase())) {
      throw refusal(path, `the tool set '${name}' already exists; give the plug-in another \`name\``);
    }
    plugins.toolSets.set(name, plugin.tools);
  }
  return plugins;
}

async function importPlugin(path: string, baseDir: string): Promise<Plugin> {
  const file = resolve(baseDir, path);
  if (!existsSync(file)) throw refusal(path, `there is no file ${file}`);
  let exported: unknown;
  try {
    exported = ((await import(pathToFileURL(file).href)) as { default?: unknown }).default;
  } catch (error) {
    throw refusal(path, `cannot be loaded: ${messageOf(error)}`, error);
  }
  const problems = pluginSchema
    .safeParse(exported)
    .error?.issues.map((issue) => (issue.path.length > 0 ? `${issue.path.join('.')}: ` : '') + issue.message);
  if (problems) throw refusal(path, problems.join('; '));
  return exported as Plugin;
}
