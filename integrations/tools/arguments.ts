import { visit } from 'jsonc-parser';
import type { Json } from '../../schemas/plan.js';
import { refusal } from './failure.js';

export type ToolArguments = Record<string, Json>;

export function parseObject(text: string): Record<string, Json> | undefined {
  try {
    const value = JSON.parse(text) as Json;
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function parseArguments(text: string): ToolArguments {
  const args = parseObject(text.trim() || '{}');
  if (!args) throw refusal('invalid_arguments', 'the arguments must be a JSON object');
  // A rounded id would have the tool act on another record.
  if (/\d{16}/.test(text)) {
    visit(text, {
      onLiteralValue(value: unknown, offset, length) {
        const written = text.slice(offset, offset + length);
        if (typeof value !== 'number' || !/^-?\d+$/.test(written) || Number.isSafeInteger(value)) return;
        throw refusal('invalid_arguments', 'an integer beyond 2^53 would lose digits; pass it as a string');
      },
    });
  }
  return args;
}
