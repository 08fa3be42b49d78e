import type { RequestOf, ToolDescriptor } from '../../schemas/calls.js';
import type { ToolAccess } from '../../schemas/plan.js';
import type { ToolPolicy } from '../../schemas/typed.js';
import { refusal } from './failure.js';
import { isListed, isPermitted } from './policy.js';
import { offeredName, type Registered, type ToolRegistry } from './registry.js';

const MAX_CATALOG_BYTES = 128 * 1024;

/** Tools by full name, each with the name that a model is shown. */
type Grant = Map<string, Registered & { shownAs: string }>;

export async function accessibleTools(
  registry: ToolRegistry,
  { role, step, unshown, waitsOutFaults }: RequestOf<'listTools'>,
  policy?: ToolPolicy,
) {
  const waits = waitsOutFaults === true;
  const [ofRole, ofStep] = await Promise.all([grantsOf(registry, role, waits), grantsOf(registry, step, waits)]);
  // Under a role that grants only sets, a step that names tools can only mean to pick from them.
  const picksFromSets = ofStep.byName && !ofRole.byName && !ofStep.bySet;
  const bySet = picksFromSets ? undefined : narrow(ofRole.bySet, ofStep.bySet);
  const merged = union(bySet, narrow(ofRole.byName, ofStep.byName));
  const ceiling = (ofRole.bySet ?? ofRole.byName) && union(ofRole.bySet, ofRole.byName);
  const tools = [...(narrow(merged, ceiling)?.values() ?? [])]
    .filter((entry) => isPermitted(entry, policy) && !isListed(entry, role.deniedTools))
    .map(describe);

  const bytes = Buffer.byteLength(JSON.stringify(tools));
  if (bytes > MAX_CATALOG_BYTES && !unshown) {
    const size = `the schemas of these ${tools.length} tools take ${Math.ceil(bytes / 1024)} KiB`;
    const advice = 'name only the tools that are needed (in version 1 with `allowed_tools`, in place of `tool_sets`)';
    throw refusal('TOOL_CATALOG_TOO_LARGE', `${size}, and the limit is ${MAX_CATALOG_BYTES / 1024} KiB; ${advice}`);
  }
  return tools;
}

async function grantsOf(registry: ToolRegistry, { allowedTools, toolSets }: ToolAccess, waits: boolean) {
  const named = allowedTools?.map(async (name) => {
    const found = await registry.named(name);
    if (found.length === 0) registry.requireServersUp(waits);
    if (found.length > 1) await registry.only(name, found);
    const isPlain = ({ tool }: Registered) =>
      tool.name.toLowerCase() === name.trim().toLowerCase() && offeredName(tool.name) === tool.name;
    return found.map((entry) => ({ ...entry, shownAs: isPlain(entry) ? entry.tool.name : entry.fullName }));
  });
  const inSets = toolSets?.map(async (name) => {
    const found = await registry.inSet(name);
    registry.requireServersUp(waits, name);
    return found.map((entry) => ({ ...entry, shownAs: entry.fullName }));
  });
  const collect = async (lists: typeof named): Promise<Grant | undefined> =>
    lists && new Map((await Promise.all(lists)).flat().map((entry) => [entry.fullName, entry]));
  const [byName, bySet] = await Promise.all([collect(named), collect(inSets)]);
  return { byName, bySet };
}

/** A side that states nothing leaves the other as it is. */
function narrow(a: Grant | undefined, b: Grant | undefined): Grant | undefined {
  return a && b ? new Map([...a].filter(([name]) => b.has(name))) : (a ?? b);
}

const union = (a: Grant | undefined, b: Grant | undefined): Grant => new Map([...(a ?? []), ...(b ?? [])]);

export function describe({ tool, set, shownAs, fullName }: Registered & { shownAs: string }): ToolDescriptor {
  const { description, inputSchema, outputSchema, needsApproval, pure, readOnly, version } = tool;
  const names = { name: shownAs, fullName: shownAs === fullName ? undefined : fullName };
  return {
    ...names,
    description,
    inputSchema,
    outputSchema,
    toolSet: set.name,
    needsApproval,
    pure,
    readOnly,
    version,
  };
}
