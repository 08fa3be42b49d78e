import { readNumber } from '../expression/number.js';
import type { JsonNode } from '../json/parse.js';
import { nodeAt, textOf } from '../json/path.js';
import { compareCodeUnits, upper } from '../text.js';
import { readInstant } from './instant.js';

interface SortKey {
  number: number | bigint | undefined;
  instant: string | undefined;
  isBoolean: boolean;
  text: string;
}

/** Ties keep their order in either direction. */
export function sortByPath(items: JsonNode[], path: string, order: 'asc' | 'desc'): JsonNode[] {
  const direction = order === 'asc' ? 1 : -1;
  return items
    .map((item) => ({ item, key: sortKey(nodeAt(item, path)) }))
    .sort((a, b) => direction * compareKeys(a.key, b.key))
    .map(({ item }) => item);
}

function sortKey(node: JsonNode | undefined): SortKey | undefined {
  if (node === undefined || node.kind === 'null') return undefined;
  const text = textOf(node);
  return {
    // Long ids differ in digits that a double does not hold.
    number: /^-?\d{16,100}$/.test(text) ? BigInt(text) : readNumber(text),
    instant: node.kind === 'string' ? readInstant(text) : undefined,
    isBoolean: node.kind === 'boolean',
    text: upper(text),
  };
}

function compareKeys(a: SortKey | undefined, b: SortKey | undefined): number {
  if (a === undefined || b === undefined) return Number(a !== undefined) - Number(b !== undefined);
  if (a.number !== undefined && b.number !== undefined) return a.number < b.number ? -1 : Number(a.number > b.number);
  if (a.instant !== undefined && b.instant !== undefined) return compareCodeUnits(a.instant, b.instant);
  if (a.isBoolean || b.isBoolean) return Number(a.text === 'TRUE') - Number(b.text === 'TRUE');
  return compareCodeUnits(a.text, b.text);
}
