import { Decimal } from '../decimal.js';
import { tryParseJson, type JsonNode } from '../json/parse.js';
import { nodeAt } from '../json/path.js';
import { excerpt } from '../text.js';
import { TransformError } from './error.js';
import { optional, precisionOf, required, type OpParameters } from './parameters.js';

export function fold(combine: (a: Decimal, b: Decimal) => Decimal) {
  return (input: string, parameters: OpParameters): string =>
    withPrecision(operands(input, parameters).reduce(combine), precisionOf(parameters));
}

export function extreme(direction: -1 | 1) {
  return (input: string, parameters: OpParameters): string =>
    String(operands(input, parameters).reduce((best, next) => (next.compare(best) === direction ? next : best)));
}

export function round(input: string, parameters: OpParameters): string {
  required(parameters, 'precision', 'scale');
  return fold((first) => first)(input, parameters);
}

export function withPrecision(value: Decimal, precision: number | undefined): string {
  return String(precision === undefined ? value : value.rounded(precision));
}

export function fieldOf(item: JsonNode, path: string, index: number): JsonNode {
  const field = nodeAt(item, path);
  if (field === undefined) throw new TransformError(`the item at index ${index} has no '${path}'`);
  return field;
}

export function decimalOf(node: JsonNode): Decimal {
  if (node.kind === 'string') return readDecimal(node.value);
  return Decimal.parse(node.raw) ?? notANumber(node.raw);
}

function operands(input: string, parameters: OpParameters): Decimal[] {
  const json = tryParseJson(input);
  const path = optional(parameters, 'value', 'value_field', 'field');
  const numbers = json ? jsonOperands(json, path) : (input.match(/[^\s,;|]+/g) ?? []).map(readDecimal);
  if (numbers.length === 0) throw new TransformError('the input has no numbers');
  return numbers;
}

function jsonOperands(json: JsonNode, path: string | undefined): Decimal[] {
  if (json.kind !== 'array' && json.kind !== 'object') return [decimalOf(json)];
  const items = json.kind === 'array' ? json.items : [json];
  return items.map((item, index) => decimalOf(path === undefined ? item : fieldOf(item, path, index)));
}

/** Text takes no exponent: `12e4` is more likely a code than an amount. */
function readDecimal(text: string): Decimal {
  return (/e/i.test(text) ? undefined : Decimal.parse(text)) ?? notANumber(text);
}

function notANumber(text: string): never {
  throw new TransformError(`${excerpt(text)} is not a number`);
}
