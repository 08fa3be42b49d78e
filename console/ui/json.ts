import type { Json } from '../../schemas/plan.js';

export const isObject = (value: unknown): value is Record<string, Json> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Refuses what would not be sent as it was typed. */
export function readJson(text: string, what: string): Json {
  try {
    return JSON.parse(text, (_key, value: unknown) => {
      if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
      throw new Error('a number this large would be rounded, so write it as text');
    }) as Json;
  } catch (cause) {
    throw new Error(`${what} is not valid JSON: ${(cause as Error).message}.`, { cause });
  }
}

/** Lines of `name=value`. */
export function readVariables(text: string): Record<string, string> | undefined {
  const lines = text.split('\n').filter((line) => line.trim() !== '');
  const pairs = lines.map((line): [string, string] => {
    const [, name, value] = /^\s*([^=\s]+)\s*=(.*)$/.exec(line) ?? [];
    if (name === undefined || value === undefined) throw new Error(`Write the variable '${line}' as name=value.`);
    return [name, value];
  });
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}
