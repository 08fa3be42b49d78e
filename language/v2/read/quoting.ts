// Text that YAML cannot read without quotes. Each such value is reported with its quoted form, and then masked by a
// harmless one of the same length, so that the rest of the file is still checked and every position stays true.
import type { Report } from '../../document/report.js';
import { isNull, scalarsOf, type YamlNode } from '../../document/tree.js';

const MASK = '\uE000';
const LONGEST_LINE = 2000;
const ENTRY = /^( *(?:- +)*(?:[\w?-]+: +|- +(?=\$\{\{)))(\S.*?)\s*$/;
const FLOW_TOKEN =
  /'(?:[^']|'')*'|"(?:\\.|[^"\\])*"|- |[\w?-]+: |((?:\$\{\{.*?\}\}|[^\s,[\]{}])(?:\$\{\{.*?\}\}|[^,[\]{}])*)/g;

interface Unquoted {
  column: number;
  text: string;
  reason: string;
}

export function quoteIt(text: string): string {
  return `Quote the value: ${text.includes("'") ? JSON.stringify(text) : `'${text}'`}`;
}

/** The source with the values masked that cause the faults at these offsets. */
export function maskUnquoted(source: string, errorsAt: number[], report: Report): string {
  const lineStarts = new Set(errorsAt.map((at) => source.lastIndexOf('\n', at - 1) + 1));
  const errors = new Set(errorsAt);
  const parts: string[] = [];
  let done = 0;
  for (const start of [...lineStarts].sort((a, b) => a - b)) {
    const [line = ''] = source.slice(start, start + LONGEST_LINE).split('\n', 1);
    if (line.length === LONGEST_LINE || line.includes(MASK)) continue;
    for (const { column, text, reason } of unquotedIn(line, (column) => errors.has(start + column))) {
      const isPlaceholder = text.startsWith('{{');
      const hint = isPlaceholder
        ? `An expression starts with a dollar sign: ${text.replaceAll('{{', () => '${{')}`
        : quoteIt(text);
      report.add('yaml_syntax', { at: start + column }, `YAML does not allow ${reason}`, hint);
      parts.push(source.slice(done, start + column), MASK.repeat(text.length));
      done = start + column + text.length;
    }
  }
  return parts.join('') + source.slice(done);
}

/** Gives each masked value the text that was meant. */
export function unmask(root: YamlNode, { source }: Report): void {
  for (const scalar of scalarsOf(root)) {
    if (!scalar.text.includes(MASK) || source.slice(scalar.at, scalar.end).includes(MASK)) continue;
    scalar.value = scalar.text = source
      .slice(scalar.at, scalar.end)
      .replace(/^\{\{.*/s, (text) => text.replaceAll('{{', () => '${{'));
  }
}

function unquotedIn(line: string, isError: (column: number) => boolean): Unquoted[] {
  const [, key = '', rest = ''] = ENTRY.exec(line) ?? [];
  const text = rest.replace(/(?<=\}\}) +# (?!.*\}\}).*/, '');
  const reason = reasonToQuote(text);
  if (reason) return [{ column: key.length, text, reason }];
  return [...line.matchAll(FLOW_TOKEN)].flatMap(({ 1: plain, index: column }) =>
    plain?.includes('${{') && (column !== key.length || isError(column + plain.indexOf('${{') + 1))
      ? { column, text: plain.trimEnd(), reason: "'${{' inside { } or [ ]" }
      : [],
  );
}

/** Why the rest of a line cannot follow its key as it is. */
function reasonToQuote(text: string): string | undefined {
  const [first = ''] = text;
  if (/^(['"]).*\1\s*(#.*)?$|^[|>&#]|\}\},$/.test(text)) return undefined;
  if (text.startsWith('{{')) return "an unquoted text to start with '{{'";
  const isWholeFlow = /^[[{](.*[\]},[{])?\s*(#.*)?$/.test(text) && !/^\[[^[\]]*\] +[^#]/.test(text);
  if (/^[[{]/.test(text)) return isWholeFlow ? undefined : `an unquoted text to start with '${first}'`;
  if (/^(['"]).*\1/.test(text)) return 'more text after a closing quote';
  if (/^[@`!*%]/.test(text)) return `an unquoted text to start with '${first}'`;
  return /^[^'"].*:( |$)/.test(text) ? "': ' in an unquoted text" : undefined;
}

/** Inside `{ }` a comma ends an unquoted text, and YAML takes the words after it for a key with no value. */
export function refuseCutTexts(node: YamlNode, report: Report): void {
  if (node.kind === 'list') for (const item of node.items) refuseCutTexts(item, report);
  if (node.kind !== 'map') return;
  const cut = new Map<YamlNode, { at: number; end: number }>();
  let last: YamlNode | undefined;
  for (const [key, { keyAt, node: value }] of node.entries) {
    const isBare = isNull(value) && value.at === keyAt;
    if (!isBare) refuseCutTexts((last = value), report);
    else if (last?.kind === 'scalar' && !/['"]/.test(report.source.charAt(last.at))) {
      cut.set(last, { at: cut.get(last)?.at ?? report.source.indexOf(',', last.end), end: keyAt + key.length });
      node.entries.delete(key);
    }
  }
  for (const [value, { at, end }] of cut) {
    const message = "YAML does not allow ',' in an unquoted text inside { }, and reads what follows as a key";
    report.add('yaml_syntax', { at }, message, quoteIt(report.source.slice(value.at, end)));
  }
}
