import { excerpt } from '../text.js';
import { TemplateSyntaxError } from './errors.js';
import { MAX_DEPTH } from './limits.js';
import { tokenize, type Token } from './tokens.js';

/** The parser's place in a template, and how deeply it is nested there. */
export class Cursor {
  private readonly tokens: Token[];
  private readonly end: Token;
  private index = 0;
  private depth = 0;

  constructor(source: string) {
    this.tokens = tokenize(source);
    this.end = { kind: 'end', text: '', offset: source.length };
  }

  get token(): Token {
    return this.tokens[this.index] ?? this.end;
  }

  take(): Token {
    return this.tokens[this.index++] ?? this.end;
  }

  /** Whether this symbol or keyword comes next. */
  at(text: string): boolean {
    return this.token.text === text && this.token.kind !== 'text';
  }

  accept(text: string): boolean {
    const found = this.at(text);
    if (found) this.index++;
    return found;
  }

  expect(text: string): void {
    if (!this.accept(text)) throw this.unexpected(`'${text}'`);
  }

  expectName(): Token {
    if (this.token.kind !== 'name') throw this.unexpected('a name');
    return this.take();
  }

  skipLineBreaks(): void {
    while (this.at('\n')) this.index++;
  }

  nested<T>(parse: () => T): T {
    if (++this.depth > MAX_DEPTH) {
      throw new TemplateSyntaxError(`nested more than ${MAX_DEPTH} levels deep`, this.token.offset);
    }
    const parsed = parse();
    this.depth--;
    return parsed;
  }

  unexpected(expected: string): TemplateSyntaxError {
    const { kind, text, offset } = this.token;
    const found = kind === 'end' ? 'the end of the template' : text === '\n' ? 'the end of the line' : excerpt(text);
    return new TemplateSyntaxError(`expected ${expected}, but found ${found}`, offset);
  }
}
