import { MAX_SCALE } from '../decimal.js';
import { excerpt, isBlank } from '../text.js';
import { TransformError } from './error.js';

export type OpParameters = Readonly<Record<string, string>>;

const DEFAULT_COUNT = 5;
const MAX_COUNT = 10_000;

/** The first of these alternative names that is not blank, trimmed. */
export function optional(parameters: OpParameters, ...names: string[]): string | undefined {
  return names
    .map((name) => parameters[name])
    .find((value) => !isBlank(value))
    ?.trim();
}

export function required(parameters: OpParameters, name: string, ...alternatives: string[]): string {
  const value = optional(parameters, name, ...alternatives);
  if (value === undefined) throw new TransformError(`the parameter '${name}' is required`);
  return value;
}

export function countOf(parameters: OpParameters): number {
  const text = optional(parameters, 'n', 'count') ?? '';
  return /^[+-]?\d+$/.test(text) ? Math.min(Math.max(Number(text), 1), MAX_COUNT) : DEFAULT_COUNT;
}

/** Not trimmed, because whitespace is a delimiter too. */
export function delimiterOf(parameters: OpParameters): string | undefined {
  return parameters.separator || parameters.delimiter;
}

export function precisionOf(parameters: OpParameters): number | undefined {
  const text = optional(parameters, 'precision', 'scale');
  if (text === undefined) return undefined;
  if (/^\+?\d+$/.test(text) && Number(text) <= MAX_SCALE) return Number(text);
  throw new TransformError(`'precision' must be a whole number from 0 to ${MAX_SCALE}, not ${excerpt(text)}`);
}
