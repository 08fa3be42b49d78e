import { isBlank, utf8Length } from '../text.js';
import { Cursor } from './cursor.js';
import { TemplateSyntaxError } from './errors.js';
import { TEMPLATE_FUNCTIONS } from './functions.js';
import { MAX_TEMPLATE_BYTES } from './limits.js';
import { isKeyword, literal, parseExpression } from './parse-expression.js';
import type { Token } from './tokens.js';
import type { Action, Arm, Expression, Statement } from './tree.js';

export { TemplateSyntaxError } from './errors.js';

const UNSUPPORTED_STATEMENTS = new Set(
  'capture case func import include readonly ret tablerow when with wrap'.split(' '),
);

export function parseTemplate(source: string): Statement[] {
  if (isBlank(source)) throw new TemplateSyntaxError('the template is blank', 0);
  if (utf8Length(source) > MAX_TEMPLATE_BYTES) throw new TemplateSyntaxError('the template is larger than 256 KiB', 0);
  const cursor = new Cursor(source);
  const statements = parseBody(cursor, false);
  const { kind, text, offset } = cursor.token;
  if (kind !== 'end') throw new TemplateSyntaxError(`this '${text}' belongs to no 'if' or loop`, offset);
  return statements;
}

/** Reads up to the next `else` or `end`, or to the end of the template. */
function parseBody(cursor: Cursor, inLoop: boolean): Statement[] {
  const statements: Statement[] = [];
  while (cursor.token.kind !== 'end' && !cursor.at('end') && !cursor.at('else')) {
    const { kind, text, offset } = cursor.token;
    if (kind === 'separator' || kind === 'text') {
      if (cursor.take().kind === 'text') statements.push({ kind: 'print', value: literal(text), offset });
      continue;
    }
    statements.push({ ...parseAction(cursor, inLoop), offset });
    expectSeparator(cursor);
  }
  return statements;
}

function parseAction(cursor: Cursor, inLoop: boolean): Action {
  const first = cursor.token;
  if (cursor.accept('if')) return parseIf(cursor, first, inLoop);
  if (cursor.accept('for')) {
    const name = writableName(cursor.expectName());
    cursor.expect('in');
    return { kind: 'for', name, items: parseExpression(cursor), body: parseLoopBody(cursor, first) };
  }
  if (cursor.accept('while')) {
    return { kind: 'while', condition: parseExpression(cursor), body: parseLoopBody(cursor, first) };
  }
  const jump = (['break', 'continue'] as const).find((keyword) => cursor.accept(keyword));
  if (jump !== undefined) {
    if (!inLoop) throw new TemplateSyntaxError(`'${jump}' is outside any loop`, first.offset);
    return { kind: jump };
  }
  const value = parseExpression(cursor);
  if (cursor.accept('=')) return parseAssignment(cursor, value, first);
  if (value.kind === 'variable' && UNSUPPORTED_STATEMENTS.has(value.name) && cursor.token.kind !== 'separator') {
    throw new TemplateSyntaxError(`'${value.name}' statements are not supported`, first.offset);
  }
  return { kind: 'print', value };
}

function parseIf(cursor: Cursor, opener: Token, inLoop: boolean): Action {
  const arms: Arm[] = [];
  let hasElse: boolean;
  do {
    arms.push({
      offset: cursor.token.offset,
      condition: parseExpression(cursor),
      body: parseNestedBody(cursor, inLoop),
    });
    hasElse = cursor.accept('else');
  } while (hasElse && cursor.accept('if'));
  const otherwise = hasElse ? parseNestedBody(cursor, inLoop) : [];
  expectEnd(cursor, opener);
  return { kind: 'if', arms, otherwise };
}

function parseLoopBody(cursor: Cursor, opener: Token): Statement[] {
  const body = parseNestedBody(cursor, true);
  expectEnd(cursor, opener);
  return body;
}

function parseNestedBody(cursor: Cursor, inLoop: boolean): Statement[] {
  expectSeparator(cursor);
  return cursor.nested(() => parseBody(cursor, inLoop));
}

function parseAssignment(cursor: Cursor, target: Expression, first: Token): Action {
  cursor.skipLineBreaks();
  const value = parseExpression(cursor);
  if (target.kind === 'variable') return { kind: 'assign', name: writableName({ ...first, text: target.name }), value };
  const last = target.kind === 'access' ? target.accessors.at(-1) : undefined;
  if (target.kind !== 'access' || last === undefined) {
    throw new TemplateSyntaxError('only a variable, a member or an item can be assigned', first.offset);
  }
  return { kind: 'store', container: { ...target, accessors: target.accessors.slice(0, -1) }, key: last.key, value };
}

function writableName({ text: name, offset }: Token): string {
  if (name === 'data' || TEMPLATE_FUNCTIONS.has(name) || isKeyword(name)) {
    throw new TemplateSyntaxError(`'${name}' is read-only; choose another name`, offset);
  }
  return name;
}

function expectSeparator(cursor: Cursor): void {
  if (cursor.token.kind !== 'separator') throw cursor.unexpected("';', a new line or '}}'");
}

function expectEnd(cursor: Cursor, opener: Token): void {
  if (cursor.token.kind === 'end') throw new TemplateSyntaxError(`this '${opener.text}' has no 'end'`, opener.offset);
  cursor.expect('end');
}
