import { insideQuotes } from '../text.js';
import { ExpressionError } from './error.js';
import { readNumber } from './number.js';

export type Expression =
  | { kind: 'text'; text: string }
  /** `literal` is what a number or boolean stands for when no variable has that name. */
  | { kind: 'name'; name: string; literal: string | undefined }
  | { kind: 'call'; name: string; args: Expression[] };

export type Segment = { text: string } | { body: string };

const MAX_CALL_DEPTH = 64;

/** Cuts text into literal parts and the bodies of `${...}`. `$${` is a literal `${`. */
export function* segments(text: string): Generator<Segment> {
  let from = 0;
  let close = 0;
  for (let open = text.indexOf('${'); open >= 0; open = text.indexOf('${', Math.max(from, open + 2))) {
    if (text[open - 1] === '$') {
      yield { text: text.slice(from, open - 1) };
      from = open;
      continue;
    }
    if (close !== -1) close = text.indexOf('}', open);
    if (close <= open + 2) continue;
    yield { text: text.slice(from, open) };
    yield { body: text.slice(open + 2, close) };
    from = close + 1;
  }
  yield { text: text.slice(from) };
}

export function parseExpression(source: string, depth = 0): Expression {
  const body = source.trim();
  if (body === '') return { kind: 'text', text: '' };

  const [, callee, argumentText] = /^(\w+)\((.+)\)$/s.exec(body) ?? [];
  if (callee !== undefined && argumentText !== undefined) {
    if (depth === MAX_CALL_DEPTH) throw new ExpressionError(`calls are nested more than ${MAX_CALL_DEPTH} deep`);
    const args = splitArguments(argumentText).map((argument) => parseExpression(argument, depth + 1));
    return { kind: 'call', name: callee, args };
  }

  const quoted = insideQuotes(body);
  if (quoted !== undefined) return { kind: 'text', text: quoted };

  const name = body.replace(/^variables\./i, '');
  if (/^(?:true|false)$/i.test(name)) return { kind: 'name', name, literal: name.toLowerCase() };
  return { kind: 'name', name, literal: readNumber(name) === undefined ? undefined : name };
}

function splitArguments(text: string): string[] {
  const args: string[] = [];
  let start = 0;
  let depth = 0;
  let quote: string | undefined;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (quote !== undefined) {
      if (character === quote) quote = undefined;
    } else if (character === '"' || character === "'") quote = character;
    else if (character === '(') depth++;
    else if (character === ')') depth--;
    else if (character === ',' && depth === 0) {
      args.push(text.slice(start, index));
      start = index + 1;
    }
  }
  args.push(text.slice(start));
  return args;
}
