import { Decimal } from '../decimal.js';
import type { JsonNode } from '../json/parse.js';
import { excerpt } from '../text.js';
import { TemplateRenderError } from './errors.js';
import { checkTextSize, MAX_DEPTH, type WorkMeter } from './limits.js';

/** An integer, a double, or an exact decimal. */
export type Numeric = bigint | number | Decimal;

/** A frozen array or map is read-only to the template. */
export type Value = null | boolean | string | Numeric | Value[] | Map<string, Value>;

export function isNumeric(value: Value): value is Numeric {
  return typeof value === 'bigint' || typeof value === 'number' || value instanceof Decimal;
}

export function isContainer(value: Value): value is Value[] | Map<string, Value> {
  return Array.isArray(value) || value instanceof Map;
}

export function isTrue(value: Value): boolean {
  return value !== null && value !== false;
}

export function readOnly<T extends object>(container: T): T {
  Object.freeze(container);
  return container;
}

export function checkWritable(container: object): void {
  if (Object.isFrozen(container)) throw new TemplateRenderError("'data' and the result of keys() are read-only");
}

export function fromJson(node: JsonNode): Value {
  if (node.kind === 'null') return null;
  if (node.kind === 'number') return toDecimal(node.raw);
  if (node.kind === 'array') return readOnly(node.items.map(fromJson));
  if (node.kind !== 'object') return node.value;
  return readOnly(new Map(Array.from(node.members, ([key, member]) => [key, fromJson(member)])));
}

export function toDecimal(value: Value): Decimal {
  if (value instanceof Decimal) return value;
  if (typeof value === 'bigint') return Decimal.fromInteger(value);
  // Past 15 digits a double holds only binary noise, as in 0.1 + 0.2.
  const text = typeof value === 'number' ? String(Number(value.toPrecision(15))) : value;
  const decimal = typeof text === 'string' ? Decimal.parse(text) : undefined;
  if (decimal === undefined) throw new TemplateRenderError(`${describe(value)} is not a number`);
  return decimal;
}

export function toWholeNumber(value: Value, what: string): number {
  if (typeof value === 'bigint' || Number.isInteger(value)) return Number(value);
  const integer = isNumeric(value) ? toDecimal(value).toInteger() : undefined;
  if (integer === undefined) throw new TemplateRenderError(`${what} must be a whole number, not ${describe(value)}`);
  return Number(integer);
}

export function toText(value: Value, meter: WorkMeter): string {
  return isContainer(value) ? toJson(value, meter) : String(value ?? '');
}

/** Checks as it writes, since a value that holds itself, or one part many times over, has no useful end. */
export function toJson(root: Value, meter: WorkMeter): string {
  let json = '';
  const put = (text: string) => {
    meter.spend(1);
    json += meter.scan(text);
    checkTextSize(json.length, 'a text');
  };
  const write = (value: Value, depth: number) => {
    if (!isContainer(value)) return put(typeof value === 'string' ? JSON.stringify(value) : String(value));
    if (depth === MAX_DEPTH) {
      throw new TemplateRenderError(`a value contains itself, or is nested more than ${MAX_DEPTH} levels deep`);
    }
    const isArray = Array.isArray(value);
    let comma = '';
    put(isArray ? '[' : '{');
    for (const [key, member] of value.entries()) {
      json += isArray ? comma : `${comma}${meter.scan(JSON.stringify(key))}:`;
      write(member, depth + 1);
      comma = ',';
    }
    put(isArray ? ']' : '}');
  };
  write(root, 0);
  return json;
}

export function describe(value: Value): string {
  if (isContainer(value)) return Array.isArray(value) ? 'an array' : 'an object';
  return typeof value === 'string' ? `the text ${excerpt(value)}` : String(value);
}
