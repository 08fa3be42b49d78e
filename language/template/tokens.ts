import { TemplateSyntaxError } from './errors.js';

export interface Token {
  /** A `separator` is `;`, a line break or the end of a block. `text` is what lies between blocks. */
  kind: 'text' | 'name' | 'number' | 'string' | 'symbol' | 'separator' | 'end';
  text: string;
  offset: number;
}

const BLOCK_END = /[~-]?\}\}/y;
const SPACE_OR_COMMENT = /[^\S\n]+|#(?:(?![~-]?\}\})[^\n])*/y;
const CODE_TOKENS = [
  ['separator', /[;\n]/y],
  ['name', /[\p{L}_][\p{L}\d_]*/uy],
  ['number', /\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/y],
  ['string', /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"/sy],
  ['symbol', /[=!<>]=|&&|\|\||\?\?|\?\.|\.\.|\/\/|[-+*/%<>=!?:.,|()[\]{}]/y],
] as const;

const SHORT_ESCAPES = new Map(
  Object.entries({ n: '\n', r: '\r', t: '\t', b: '\b', f: '\f', v: '\v', 0: '\0', '\\': '\\', "'": "'", '"': '"' }),
);

function matchAt(pattern: RegExp, source: string, offset: number): string | undefined {
  pattern.lastIndex = offset;
  return pattern.exec(source)?.[0];
}

export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  for (let offset = 0; offset < source.length;) {
    const open = source.indexOf('{{', offset);
    const text = open < 0 ? source.slice(offset) : trimBefore(source.slice(offset, open), source[open + 2]);
    if (text.includes('{%{')) {
      throw new TemplateSyntaxError("escape blocks are not supported; write {{ '{{' }}", offset + text.indexOf('{%{'));
    }
    if (text !== '') tokens.push({ kind: 'text', text, offset });
    offset = open < 0 ? source.length : readBlock(source, open, tokens);
  }
  return tokens;
}

function trimBefore(text: string, marker: string | undefined): string {
  if (marker === '-') return text.trimEnd();
  if (marker === '~') return text.slice(0, Math.max(text.trimEnd().length, text.lastIndexOf('\n') + 1));
  return text;
}

function spaceAfter(source: string, offset: number, blockEnd: string): string {
  if (blockEnd === '}}') return '';
  return matchAt(blockEnd === '-}}' ? /\s*/y : /[^\S\n]*\n?/y, source, offset) ?? '';
}

/** Adds the tokens of the block at `open`, and returns where text resumes. */
function readBlock(source: string, open: number, tokens: Token[]): number {
  const brackets: Token[] = [];
  let offset = open + (matchAt(/\{\{[~-]/y, source, open) ? 3 : 2);
  while (offset < source.length) {
    const blockEnd = brackets.at(-1)?.text === '{' ? undefined : matchAt(BLOCK_END, source, offset);
    if (blockEnd !== undefined) {
      tokens.push({ kind: 'separator', text: '}}', offset });
      offset += blockEnd.length;
      return offset + spaceAfter(source, offset, blockEnd).length;
    }
    const skipped = matchAt(SPACE_OR_COMMENT, source, offset);
    if (skipped !== undefined) {
      offset += skipped.length;
      continue;
    }
    const token = readToken(source, offset);
    offset += token.text.length;
    if (token.kind === 'symbol' && '([{'.includes(token.text)) brackets.push(token);
    if (token.kind === 'symbol' && ')]}'.includes(token.text)) brackets.pop();
    if (token.text !== '\n' || brackets.length === 0) tokens.push(token);
  }
  const unclosed = brackets.at(-1) ?? { text: '{{', offset: open };
  throw new TemplateSyntaxError(`'${unclosed.text}' is never closed`, unclosed.offset);
}

function readToken(source: string, offset: number): Token {
  for (const [kind, pattern] of CODE_TOKENS) {
    const text = matchAt(pattern, source, offset);
    if (text !== undefined) return { kind, text, offset };
  }
  const character = String.fromCodePoint(source.codePointAt(offset) ?? 0);
  if (character === '$')
    throw new TemplateSyntaxError("unexpected '$': a template sees only its input, 'data'", offset);
  throw new TemplateSyntaxError(
    `'"`.includes(character) ? 'a string is never closed' : `unexpected '${character}'`,
    offset,
  );
}

export function decodeString({ text, offset }: Token): string {
  return text.slice(1, -1).replace(/\\(u[\da-fA-F]{4}|x[\da-fA-F]{2}|.)/gs, (_, escape: string, at: number) => {
    const decoded = escape.length > 1 ? String.fromCharCode(parseInt(escape.slice(1), 16)) : SHORT_ESCAPES.get(escape);
    if (decoded === undefined) throw new TemplateSyntaxError(`unknown escape '\\${escape}'`, offset + 1 + at);
    return decoded;
  });
}
