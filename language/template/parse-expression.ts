import { didYouMean } from '../../schemas/suggest.js';
import type { Cursor } from './cursor.js';
import { TemplateSyntaxError } from './errors.js';
import { TEMPLATE_FUNCTIONS } from './functions.js';
import { decodeString, type Token } from './tokens.js';
import type { Accessor, BinaryOperator, Expression } from './tree.js';
import type { Value } from './value.js';

const LOOSEST_FIRST: BinaryOperator[][] = [
  ['??'],
  ['||'],
  ['&&'],
  ['==', '!='],
  ['<', '<=', '>', '>='],
  ['..'],
  ['+', '-'],
  ['*', '/', '//', '%'],
];

const CONSTANTS = new Map<string, Value>(Object.entries({ true: true, false: false, null: null }));
const STATEMENT_KEYWORDS = new Set(['if', 'else', 'end', 'for', 'in', 'while', 'break', 'continue']);
const MAX_INTEGER_DIGITS = 28;

export const isKeyword = (name: string) => CONSTANTS.has(name) || STATEMENT_KEYWORDS.has(name);

export const literal = (value: Value): Expression => ({ kind: 'literal', value });

export function parseExpression(cursor: Cursor): Expression {
  return cursor.nested(() => parsePipe(cursor, parseChoice(cursor)));
}

/** `x | f`, `x | f(a)` and `x | f a` pass `x` as the first argument. */
function parsePipe(cursor: Cursor, piped: Expression): Expression {
  if (!cursor.accept('|')) return piped;
  cursor.skipLineBreaks();
  const name = cursor.expectName();
  const args = cursor.accept('(') ? parseList(cursor, ')', parseExpression) : [];
  while (['name', 'number', 'string'].includes(cursor.token.kind)) args.push(parseAccess(cursor));
  return cursor.nested(() => parsePipe(cursor, call(name, [piped, ...args])));
}

function parseChoice(cursor: Cursor): Expression {
  const condition = parseBinary(cursor, 0);
  if (!cursor.accept('?')) return condition;
  return cursor.nested(() => {
    cursor.skipLineBreaks();
    const whenTrue = parseChoice(cursor);
    cursor.skipLineBreaks();
    cursor.expect(':');
    cursor.skipLineBreaks();
    return { kind: 'choice', condition, whenTrue, whenFalse: parseChoice(cursor) };
  });
}

function parseBinary(cursor: Cursor, level: number): Expression {
  const operators = LOOSEST_FIRST[level];
  if (operators === undefined) return parseUnary(cursor);
  const first = parseBinary(cursor, level + 1);
  const rest = [];
  for (;;) {
    const operator = operators.find((candidate) => cursor.accept(candidate));
    if (operator === undefined) return rest.length === 0 ? first : { kind: 'binary', first, rest };
    cursor.skipLineBreaks();
    rest.push({ operator, operand: parseBinary(cursor, level + 1) });
  }
}

function parseUnary(cursor: Cursor): Expression {
  const operator = (['!', '-'] as const).find((candidate) => cursor.accept(candidate));
  if (operator === undefined) return parseAccess(cursor);
  return { kind: 'unary', operator, operand: cursor.nested(() => parseUnary(cursor)) };
}

function parseAccess(cursor: Cursor): Expression {
  const target = parsePrimary(cursor);
  const accessors: Accessor[] = [];
  for (;;) {
    const optional = cursor.accept('?.');
    if (optional || cursor.accept('.')) {
      accessors.push({ key: literal(cursor.expectName().text), optional });
    } else if (cursor.accept('[')) {
      accessors.push({ key: parseExpression(cursor), optional });
      cursor.expect(']');
    } else {
      return accessors.length === 0 ? target : { kind: 'access', target, accessors };
    }
  }
}

function parsePrimary(cursor: Cursor): Expression {
  const { kind, text } = cursor.token;
  if (kind === 'string') return literal(decodeString(cursor.take()));
  if (kind === 'number') return literal(readNumber(cursor.take()));
  if (kind === 'name' && !STATEMENT_KEYWORDS.has(text)) {
    const name = cursor.take();
    const constant = CONSTANTS.get(text);
    if (constant !== undefined) return literal(constant);
    return cursor.accept('(') ? call(name, parseList(cursor, ')', parseExpression)) : { kind: 'variable', name: text };
  }
  if (cursor.accept('[')) return { kind: 'array', items: parseList(cursor, ']', parseExpression) };
  if (cursor.accept('{')) return { kind: 'object', members: parseList(cursor, '}', parseMember) };
  if (!cursor.accept('(')) throw cursor.unexpected('a value');
  const inner = parseExpression(cursor);
  cursor.expect(')');
  return inner;
}

function parseMember(cursor: Cursor): [string, Expression] {
  const key = cursor.token.kind === 'string' ? decodeString(cursor.take()) : cursor.expectName().text;
  cursor.expect(':');
  return [key, parseExpression(cursor)];
}

function parseList<T>(cursor: Cursor, closer: string, parseEntry: (cursor: Cursor) => T): T[] {
  const entries: T[] = [];
  while (!cursor.accept(closer)) {
    entries.push(parseEntry(cursor));
    if (!cursor.accept(',') && !cursor.at(closer)) throw cursor.unexpected(`',' or '${closer}'`);
  }
  return entries;
}

function readNumber({ text, offset }: Token): bigint | number {
  const isInteger = /^\d+$/.test(text);
  if (isInteger ? text.length > MAX_INTEGER_DIGITS : !Number.isFinite(Number(text))) {
    throw new TemplateSyntaxError('this number is too large', offset);
  }
  return isInteger ? BigInt(text) : Number(text);
}

function call({ text: name, offset }: Token, args: Expression[]): Expression {
  const callee = TEMPLATE_FUNCTIONS.get(name);
  if (callee === undefined) {
    const names = [...TEMPLATE_FUNCTIONS.keys()];
    const hint = didYouMean(name, names) ?? `The functions are ${names.join(', ')}.`;
    throw new TemplateSyntaxError(`unknown function '${name}'. ${hint}`, offset);
  }
  if (args.length !== callee.parameters.length) {
    throw new TemplateSyntaxError(`wrong number of arguments for ${name}(${callee.parameters.join(', ')})`, offset);
  }
  return { kind: 'call', callee, args };
}
