import { foreachSchema, mapReduceSchema, parallelSchema, raceSchema } from '../../schemas/steps/composition.js';
import { cacheSchema, whileSchema } from '../../schemas/steps/control.js';
import type { Parameter } from '../../schemas/steps/parameter.js';
import type { ParameterValue } from '../../schemas/plan.js';

/** How a step type makes sub-steps of one kind. */
interface Slot {
  type: Parameter;
  defaultType?: string;
  role?: Parameter;
  workers?: Parameter;
  prefix: string;
}

const { parameters: parallel } = parallelSchema;
const { parameters: mapReduce } = mapReduceSchema;
const worker = { prefix: 'sub_param_', defaultType: 'llm_call' };
const slot = ({ type, role, workers }: Pick<Slot, 'type' | 'role' | 'workers'>) => ({ ...worker, type, role, workers });

const SLOTS = new Map<string, Slot[]>([
  ['while', [slot({ type: whileSchema.parameters.step })]],
  ['cache', [slot(cacheSchema.parameters)]],
  ['race', [slot(raceSchema.parameters)]],
  ['parallel', [slot(parallel), { type: parallel.voteType, prefix: 'vote_param_' }]],
  ['foreach', [{ ...slot(foreachSchema.parameters), defaultType: 'parallel' }]],
  [
    'map_reduce',
    [
      { ...worker, type: mapReduce.mapType, role: mapReduce.mapRole, prefix: 'map_param_' },
      { ...worker, type: mapReduce.reduceType, role: mapReduce.reduceRole, prefix: 'reduce_param_' },
    ],
  ],
]);

/** The first is the one that `children` stand in for. */
export function slotsOf(type: string): Slot[] {
  return SLOTS.get(type) ?? [];
}

/** The entries whose names have the prefix, without it. */
export function under<T>(prefix: string, entries: Iterable<[string, T]>): Map<string, T> {
  const matching = [...entries].filter(([name]) => name.startsWith(prefix));
  return new Map(matching.map(([name, value]) => [name.slice(prefix.length), value]));
}

export function firstText(parameters: Map<string, ParameterValue>, { names }: Parameter): string | undefined {
  const values = names.map((name) => parameters.get(name));
  return values.find((value): value is string => typeof value === 'string' && value.trim() !== '')?.trim();
}
