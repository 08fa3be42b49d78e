// JSON for state and event batches. It also carries Maps, and writes a long string once however often it occurs:
// one step's output is the next one's input and several variables besides.

const SHORTEST_SHARED = 256;
const MARK = '\u0000';
const MARK_IN_JSON = '"\\u0000';

export function pack(value: unknown): string {
  const shared = new Map<string, number>();
  const body = JSON.stringify(value, (_key, item: unknown) => {
    if (item instanceof Map) return { [MARK]: [...item] };
    if (typeof item !== 'string' || (item.length < SHORTEST_SHARED && !item.startsWith(MARK))) return item;
    if (!shared.has(item)) shared.set(item, shared.size);
    return `${MARK}${shared.get(item)}`;
  });
  return `${JSON.stringify([...shared.keys()])}\n${body}`;
}

export function unpack<T>(packed: string): T {
  const split = packed.indexOf('\n');
  const shared = JSON.parse(packed.slice(0, split)) as string[];
  const body = packed.slice(split + 1);
  // A reviver makes parsing several times slower.
  if (!body.includes(MARK_IN_JSON)) return JSON.parse(body) as T;
  return JSON.parse(body, (_key, item: unknown) => {
    if (typeof item === 'string') return item.startsWith(MARK) ? shared[Number(item.slice(1))] : item;
    const entries = (item as Record<string, unknown> | null)?.[MARK];
    return Array.isArray(entries) ? new Map(entries as [unknown, unknown][]) : item;
  }) as T;
}
