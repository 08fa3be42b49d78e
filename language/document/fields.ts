import type { z } from 'zod';
import { excerpt } from '../text.js';
import type { Report } from './report.js';
import { checkShape } from './shape.js';
import { isNull, nodeAt, type MapNode, type ScalarNode, type YamlNode } from './tree.js';

interface FieldOptions {
  /** What the map is, as in "a step". */
  subject: string;
  stepId?: string;
  /** Keys whose values the caller checks itself. */
  skip?: readonly string[];
  hintFor?: (unknownKey: string) => string | undefined;
}

export type Fields<S extends z.ZodObject> = Partial<z.output<S>>;

export const sourceText = (scalar: ScalarNode) => (isNull(scalar) ? undefined : scalar.text);

/** Reads a map key by key, so that one wrong value leaves the others to be used and checked. */
export function readFields<S extends z.ZodObject>(
  map: MapNode,
  schema: S,
  report: Report,
  { subject, stepId, skip, hintFor }: FieldOptions,
): Fields<S> {
  const shape: Record<string, z.ZodType> = schema.shape;
  const fields: Record<string, unknown> = {};
  for (const [key, { keyAt, node }] of map.entries) {
    const field = Object.hasOwn(shape, key) ? shape[key] : undefined;
    if (field === undefined) {
      const hint = hintFor?.(key) ?? report.suggest(key, Object.keys(shape));
      report.add('unknown_key', { at: keyAt, stepId, field: key }, `Unknown key ${excerpt(key)} in ${subject}`, hint);
    } else if (!isNull(node) && !skip?.includes(key)) {
      fields[key] = checkShape(node, field, { report, read: sourceText, label: key, stepId });
    }
  }
  return fields as Fields<S>;
}

/** The entries of a list of maps, such as `steps`. Anything else there is reported. */
export function mapsUnder(parent: YamlNode, key: string, report: Report): MapNode[] {
  const list = nodeAt(parent, key);
  if (list === undefined) return [];
  if (list.kind !== 'list') {
    report.add('invalid_value', list, `'${key}' must be a list`, "Start each entry with '- id: ...'.");
    return [];
  }
  return list.items.filter((item): item is MapNode => {
    if (item.kind === 'map') return true;
    report.add('invalid_value', item, `Each entry of '${key}' must be a map`, "Write '- id: ...'.");
    return false;
  });
}

/** Leaves out what is undefined, so that a plan is the same before and after it has been stored as JSON. */
export function defined<T extends object>(object: T): T {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;
}
