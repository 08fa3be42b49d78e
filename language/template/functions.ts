import { MAX_SCALE, type Decimal } from '../decimal.js';
import { toIsoDate } from './date.js';
import { TemplateRenderError } from './errors.js';
import { checkArraySize, type WorkMeter } from './limits.js';
import { checkWritable, describe, readOnly, toDecimal, toJson, toWholeNumber, type Value } from './value.js';

export interface TemplateFunction {
  parameters: string[];
  apply(args: Value[], meter: WorkMeter): Value;
}

function wrongArgument(name: string, expected: string, actual: Value): TemplateRenderError {
  return new TemplateRenderError(`${name}() needs ${expected}, not ${describe(actual)}`);
}

function get([object = null, key = null, fallback = null]: Value[], meter: WorkMeter): Value {
  if (!(object instanceof Map)) throw wrongArgument('get', 'an object', object);
  if (typeof key !== 'string') throw wrongArgument('get', 'a text as its key', key);
  const member = object.get(meter.scan(key));
  return member === undefined ? fallback : member;
}

function number([value = null]: Value[], meter: WorkMeter): Decimal {
  if (typeof value !== 'string') return toDecimal(value);
  // Accountants write a negative amount in parentheses.
  const negative = /^\(([\d.,]+)\)$/.exec(meter.scan(value).trim())?.[1];
  return negative === undefined ? toDecimal(value) : toDecimal(negative).negated();
}

function round([value = null, digits = null]: Value[], meter: WorkMeter): Value {
  const decimals = toWholeNumber(digits, 'the digits of round()');
  if (decimals < 0 || decimals > MAX_SCALE) throw wrongArgument('round', `0 to ${MAX_SCALE} digits`, digits);
  return number([value], meter).rounded(decimals);
}

function append([array = null, value = null]: Value[]): Value {
  if (!Array.isArray(array)) throw wrongArgument('append', 'an array', array);
  checkWritable(array);
  checkArraySize(array.length + 1);
  array.push(value);
  return array;
}

function keys([object = null]: Value[], meter: WorkMeter): Value {
  if (!(object instanceof Map)) throw wrongArgument('keys', 'an object', object);
  meter.spend(object.size);
  return readOnly(Array.from(object.keys(), (key) => meter.scan(key)).sort());
}

function date([value = null]: Value[], meter: WorkMeter): Value {
  return toIsoDate(typeof value === 'string' ? meter.scan(value) : value);
}

export const TEMPLATE_FUNCTIONS: ReadonlyMap<string, TemplateFunction> = new Map<string, TemplateFunction>([
  ['get', { parameters: ['object', 'key', 'default'], apply: get }],
  ['json', { parameters: ['value'], apply: ([value = null], meter) => toJson(value, meter) }],
  ['number', { parameters: ['value'], apply: number }],
  ['round', { parameters: ['value', 'digits'], apply: round }],
  ['append', { parameters: ['array', 'value'], apply: append }],
  ['keys', { parameters: ['object'], apply: keys }],
  ['date', { parameters: ['value'], apply: date }],
]);
