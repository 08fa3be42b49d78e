import { connectorCallSchema } from '../../schemas/steps/integration.js';
import { assignSchema, transformSchema } from '../../schemas/steps/data.js';
import { resolveOp } from '../transform/transform.js';
import { written, type Loading, type Use, type WrittenParameter } from './draft.js';
import { resolveType } from './step-type.js';
import { slotsOf, under } from './sub-steps.js';

/**
 * Rewrites a use's parameters so that the kernel meets no alias, and does the same for the sub-steps that it
 * makes, which it returns at every depth.
 */
export function canonicalize(use: Use, writtenType: string, runsChildren: boolean, loading: Loading): Use[] {
  respell(use, writtenType);
  return slotsOf(use.type).flatMap((slot, index) => {
    const named = written(use, slot.type);
    const isOff = slot.type.keepsBlank && slot.type.names.some((name) => use.parameters.has(name));
    const typeName = named?.text ?? (isOff || (runsChildren && index === 0) ? undefined : slot.defaultType);
    if (typeName === undefined) return [];

    const place = named?.place ?? use.place;
    const { type, schema, implied } = resolveType(typeName, place, loading);
    if (named) use.parameters.set(named.name, { ...named, value: type });
    const roles = (slot.workers && written(use, slot.workers)) ?? (slot.role && written(use, slot.role));
    const parameters = under(slot.prefix, use.parameters);
    const hasRole = use.hasRole || roles !== undefined;
    const subStep: Use = { type, schema, parameters, prefix: use.prefix + slot.prefix, place, hasRole, roles };
    imply(subStep, implied);
    const deeper = canonicalize(subStep, typeName, false, loading);
    for (const [name, parameter] of parameters) use.parameters.set(slot.prefix + name, parameter);
    return [subStep, ...deeper];
  });
}

export function imply(use: Use, implied: [name: string, value: string][]): void {
  const { place } = use;
  const spellings = (name: string) =>
    Object.values(use.schema?.parameters ?? {}).find(({ names }) => names.includes(name))?.names ?? [name];
  for (const [name, value] of implied) {
    if (!spellings(name).some((spelling) => use.parameters.has(spelling))) {
      use.parameters.set(name, { value, place, keyPlace: place });
    }
  }
}

function respell(use: Use, writtenType: string): void {
  const set = (name: string, from: WrittenParameter, value: string) => use.parameters.set(name, { ...from, value });
  if (use.schema === transformSchema) {
    const op = written(use, transformSchema.parameters.op);
    if (op) set('op', op, resolveOp(op.text) ?? op.text);
  } else if (use.schema === assignSchema) {
    const value = written(use, assignSchema.parameters.value);
    if (value?.text.trim() === '$input') set('value', value, '$input');
  } else if (writtenType.trim().toLowerCase() === 'mcp_call') {
    const tool = written(use, connectorCallSchema.parameters.tool);
    if (tool && !written(use, connectorCallSchema.parameters.operation)) set('operation', tool, tool.text);
  }
}
