import { tryParseJson } from './json/parse.js';
import { textOf } from './json/path.js';
import { insideQuotes, isBlank } from './text.js';

export const SEPARATOR = '\n---\n';

type DefaultDelimiter = '\n' | typeof SEPARATOR;

const SEPARATOR_LINE = /(?<=^|\n)---(?=\r?\n|$)/;

/** Reads a `delimiter` parameter. Padding is dropped, unless it is quoted or is what makes the delimiter. */
export function parseDelimiter(parameter: string | undefined, fallback: DefaultDelimiter = '\n'): string {
  if (parameter === undefined || parameter === '') return fallback;
  const isWholeLine = parameter.startsWith('\n') && parameter.endsWith('\n');
  if (isWholeLine || isBlank(parameter)) return parameter;
  const trimmed = parameter.trim();
  const unquoted = insideQuotes(trimmed) ?? trimmed;
  return unquoted.replaceAll('\\n', '\n').replaceAll('\\r', '\r').replaceAll('\\t', '\t') || fallback;
}

/** The elements of a JSON array, or else the trimmed, non-empty pieces between delimiters. */
export function splitItems(text: string, delimiterParameter: string | undefined, fallback: DefaultDelimiter): string[] {
  return (
    arrayElements(text) ??
    splitAt(text, parseDelimiter(delimiterParameter, fallback))
      .map((piece) => piece.trim())
      .filter((piece) => piece !== '')
  );
}

/** The elements of a JSON array, or else the entries of a loosely written list such as `[a, 'b'; c]`. */
export function parseList(text: string): string[] {
  return (
    arrayElements(text) ??
    text
      .split(/[,;\n]/)
      .map(cleanEntry)
      .filter((entry) => entry !== '')
  );
}

function splitAt(text: string, delimiter: string): string[] {
  // Only a line of its own separates, so that Markdown tables and dashes in prose survive.
  if (delimiter.trim() === '---' && delimiter.includes('\n')) return text.split(SEPARATOR_LINE);
  if (!delimiter.includes('\n') || delimiter.includes('\r')) return text.split(delimiter);
  return text.split(new RegExp(delimiter.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replaceAll('\n', '\\r?\\n')));
}

function arrayElements(text: string): string[] | undefined {
  const trimmed = text.trim();
  const node = trimmed.startsWith('[') ? tryParseJson(trimmed) : undefined;
  return node?.kind === 'array' ? node.items.map(textOf).filter((element) => !isBlank(element)) : undefined;
}

function cleanEntry(entry: string): string {
  const opened = entry.trim().replace(/^\[+/, '');
  let end = opened.length;
  while (opened[end - 1] === ']') end--;
  const bare = opened.slice(0, end).trim();
  return (insideQuotes(bare) ?? bare).trim();
}
