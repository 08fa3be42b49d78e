import { Decimal } from '../decimal.js';
import { compareCodeUnits } from '../text.js';
import { TemplateRenderError } from './errors.js';
import { checkArraySize, checkTextSize, type WorkMeter } from './limits.js';
import type { ArithmeticOperator, EagerOperator } from './tree.js';
import {
  describe,
  isContainer,
  isNumeric,
  toDecimal,
  toText,
  toWholeNumber,
  type Numeric,
  type Value,
} from './value.js';

interface Arithmetic {
  exact(a: Decimal, b: Decimal): Decimal;
  double(a: number, b: number): number;
}

const ARITHMETIC: Record<ArithmeticOperator, Arithmetic> = {
  '+': { exact: (a, b) => a.plus(b), double: (a, b) => a + b },
  '-': { exact: (a, b) => a.minus(b), double: (a, b) => a - b },
  '*': { exact: (a, b) => a.times(b), double: (a, b) => a * b },
  '/': { exact: (a, b) => a.dividedBy(b), double: (a, b) => a / b },
  '//': { exact: (a, b) => a.wholeQuotient(b), double: (a, b) => Math.trunc(a / b) },
  '%': { exact: (a, b) => a.remainder(b), double: (a, b) => a % b },
};

/** What arithmetic costs, compared with reading a variable. */
const ARITHMETIC_STEPS = 8;

export function applyOperator(operator: EagerOperator, left: Value, right: Value, meter: WorkMeter): Value {
  switch (operator) {
    case '==':
      return areEqual(left, right, meter);
    case '!=':
      return !areEqual(left, right, meter);
    case '<':
      return order(left, right, meter) < 0;
    case '<=':
      return order(left, right, meter) <= 0;
    case '>':
      return order(left, right, meter) > 0;
    case '>=':
      return order(left, right, meter) >= 0;
    case '..':
      return range(toWholeNumber(left, 'the start of a range'), toWholeNumber(right, 'the end of a range'), meter);
    default:
      return calculate(operator, left, right, meter);
  }
}

export function negate(value: Value): Value {
  if (value === null) return null;
  if (!isNumeric(value)) throw new TemplateRenderError(`cannot negate ${describe(value)}`);
  return value instanceof Decimal ? value.negated() : -value;
}

const eitherIsText = (left: Value, right: Value) => typeof left === 'string' || typeof right === 'string';

function areEqual(left: Value, right: Value, meter: WorkMeter): boolean {
  if (left === null || right === null) return left === right;
  if (eitherIsText(left, right)) {
    const [a, b] = [toText(left, meter), toText(right, meter)];
    return a.length === b.length && meter.scan(a) === b;
  }
  if (isContainer(left) && isContainer(right)) {
    throw new TemplateRenderError('arrays and objects cannot be compared; compare their .size or their json()');
  }
  return isNumeric(left) && isNumeric(right) ? order(left, right, meter) === 0 : left === right;
}

/** Negative, zero or positive; NaN for null, which makes every ordering false. */
function order(left: Value, right: Value, meter: WorkMeter): number {
  if (eitherIsText(left, right))
    return compareCodeUnits(meter.scan(toText(left, meter)), meter.scan(toText(right, meter)));
  if (left === null || right === null) return NaN;
  if (!isNumeric(left) || !isNumeric(right)) {
    throw new TemplateRenderError(`cannot compare ${describe(left)} with ${describe(right)}`);
  }
  if (left instanceof Decimal || right instanceof Decimal) return toDecimal(left).compare(toDecimal(right));
  return left < right ? -1 : Number(left > right);
}

function calculate(operator: ArithmeticOperator, left: Value, right: Value, meter: WorkMeter): Value {
  if (operator === '+' && eitherIsText(left, right)) {
    const joined = toText(left, meter) + toText(right, meter);
    checkTextSize(joined.length, 'a text');
    return joined;
  }
  meter.spend(ARITHMETIC_STEPS);
  if (isNumeric(left) && isNumeric(right)) return calculateNumbers(operator, left, right);
  if ([left, right].every((operand) => operand === null || isNumeric(operand))) return null;
  throw new TemplateRenderError(`cannot apply '${operator}' to ${describe(left)} and ${describe(right)}`);
}

function calculateNumbers(operator: ArithmeticOperator, left: Numeric, right: Numeric): Numeric {
  const arithmetic = ARITHMETIC[operator];
  if (left instanceof Decimal || right instanceof Decimal) return arithmetic.exact(toDecimal(left), toDecimal(right));
  if (typeof left === 'bigint' && typeof right === 'bigint' && operator !== '/') {
    const result = arithmetic.exact(toDecimal(left), toDecimal(right));
    return result.toInteger() ?? result;
  }
  const result = arithmetic.double(Number(left), Number(right));
  if (Number.isFinite(result)) return result;
  throw new TemplateRenderError(Number(right) === 0 ? 'division by zero' : 'a number is too large');
}

function range(first: number, last: number, meter: WorkMeter): Value[] {
  const length = Math.abs(last - first) + 1;
  checkArraySize(length);
  meter.spend(length);
  return Array.from({ length }, (_, index) => BigInt(first) + BigInt(first <= last ? index : -index));
}
