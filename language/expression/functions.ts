import { didYouMean } from '../../schemas/suggest.js';
import { excerpt, isBlank, lower, upper } from '../text.js';
import { ExpressionError } from './error.js';
import { isTruthy, readNumber, TOLERANCE } from './number.js';

/** Arguments are evaluated on demand, so that `if`, `and` and `or` can skip some. */
type Argument = () => string;

interface ExpressionFunction {
  minArguments: number;
  apply(args: Argument[], name: string): string | number | boolean;
}

export interface CallProblem {
  message: string;
  hint?: string;
}

const valueAt = (args: Argument[], index: number) => args[index]?.() ?? '';

function numberOf(text: string, name: string): number {
  const number = readNumber(text);
  if (number === undefined) throw new ExpressionError(`${name}: non-numeric argument ${excerpt(text)}`);
  return number;
}

function unary(convert: (text: string) => string | number | boolean): ExpressionFunction {
  return { minArguments: 1, apply: (args) => convert(valueAt(args, 0)) };
}

function arithmetic(compute: (numbers: number[]) => number, minArguments = 1): ExpressionFunction {
  return { minArguments, apply: (args, name) => compute(args.map((argument) => numberOf(argument(), name))) };
}

function comparison(holds: (a: number, b: number) => boolean): ExpressionFunction {
  return {
    minArguments: 2,
    apply: (args, name) => holds(numberOf(valueAt(args, 0), name), numberOf(valueAt(args, 1), name)),
  };
}

function divide(dividend: number, divisor: number): number {
  if (divisor === 0) throw new ExpressionError('div: division by zero');
  return dividend / divisor;
}

function areEqual(a: string, b: string): boolean {
  const [x, y] = [readNumber(a), readNumber(b)];
  return x === undefined || y === undefined ? a === b : x === y || Math.abs(x - y) < TOLERANCE;
}

function urlEncode(text: string): string {
  // encodeURIComponent throws on half a surrogate pair, and leaves five reserved characters as they are.
  return encodeURIComponent(text.replace(/\p{Surrogate}/gu, '\uFFFD')).replace(
    /[!'()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

const FUNCTIONS: Record<string, ExpressionFunction> = {
  if: { minArguments: 3, apply: (args) => valueAt(args, isTruthy(valueAt(args, 0)) ? 1 : 2) },
  and: { minArguments: 1, apply: (args) => args.every((argument) => isTruthy(argument())) },
  or: { minArguments: 1, apply: (args) => args.some((argument) => isTruthy(argument())) },
  not: unary((text) => !isTruthy(text)),
  concat: { minArguments: 1, apply: (args) => args.map((argument) => argument()).join('') },
  upper: unary(upper),
  lower: unary(lower),
  trim: unary((text) => text.trim()),
  length: unary((text) => text.length),
  isBlank: unary(isBlank),
  json: unary((text) => JSON.stringify(text).slice(1, -1)),
  urlencode: unary(urlEncode),
  add: arithmetic((numbers) => numbers.reduce((a, b) => a + b)),
  sub: arithmetic((numbers) => (numbers.length === 1 ? [0, ...numbers] : numbers).reduce((a, b) => a - b)),
  mul: arithmetic((numbers) => numbers.reduce((a, b) => a * b)),
  div: arithmetic((numbers) => numbers.reduce(divide), 2),
  eq: { minArguments: 2, apply: (args) => areEqual(valueAt(args, 0), valueAt(args, 1)) },
  lt: comparison((a, b) => a < b),
  lte: comparison((a, b) => a <= b),
  gt: comparison((a, b) => a > b),
  gte: comparison((a, b) => a >= b),
};

const FUNCTION_NAMES: readonly string[] = Object.keys(FUNCTIONS);

const BY_LOWER_CASE_NAME = new Map(Object.entries(FUNCTIONS).map(([name, entry]) => [name.toLowerCase(), entry]));

/** The function that a call names, or what is wrong with the call. */
export function resolveCall(name: string, argumentCount: number): ExpressionFunction | CallProblem {
  const found = BY_LOWER_CASE_NAME.get(name.toLowerCase());
  if (found === undefined) {
    const hint = didYouMean(name, FUNCTION_NAMES) ?? `The functions are ${FUNCTION_NAMES.join(', ')}.`;
    return { message: `unknown function '${name}'`, hint };
  }
  if (argumentCount >= found.minArguments) return found;
  const message = `${name} needs ${found.minArguments} arguments, but has ${argumentCount}`;
  return { message, hint: 'Separate the arguments with commas.' };
}
