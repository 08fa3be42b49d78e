// Where two objects meet, a field that only one has becomes optional. That would hide a slip in a field's name.
import { isLikelySlip } from '../../schemas/suggest.js';
import type { Type } from '../../schemas/v2/type.js';
import * as types from './types.js';

export interface FieldSlip {
  path: string[];
  meant: string;
  /** One is the other's plural, or of another kind: `item` and `items`, or a `date` and some `data`. */
  mayBeMeant: boolean;
}

/** The fields of `b`, at any depth, that stand in for a nearly identical one of `a`. */
export function* slipsBetween(a: Type, b: Type, path: string[] = []): Generator<FieldSlip> {
  const [first, second] = [types.withoutNull(a), types.withoutNull(b)];
  if (first === second) return;
  if (first.kind === 'list' && second.kind === 'list') yield* slipsBetween(first.item, second.item, path);
  if (first.kind !== 'object' || second.kind !== 'object') return;
  const lacking = first.fields.filter(({ name }) => !types.fieldOf(second, name));
  for (const { name, type } of second.fields) {
    const shared = types.fieldOf(first, name);
    const meant = shared ? undefined : lacking.find((field) => isLikelySlip(name, field.name));
    if (shared) yield* slipsBetween(shared.type, type, [...path, name]);
    if (!meant) continue;
    const isPlural = `${name}s` === meant.name || `${meant.name}s` === name;
    const differs = types.withoutNull(types.join(type, meant.type)).kind === 'union';
    yield { path: [...path, name], meant: meant.name, mayBeMeant: isPlural || differs };
  }
}
