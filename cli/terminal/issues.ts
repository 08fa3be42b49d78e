import stringWidth from 'fast-string-width';
import type { Issue } from '../../schemas/issue.js';
import type { Refusal } from '../../schemas/refusal.js';
import { colors, printable } from './output.js';

export function formatRefusal({ code, message, issues = [] }: Refusal): string {
  return [...issues.map(formatIssue), `${colors.red('error')} ${printable(`${code}: ${message}`)}`].join('\n');
}

/** Ends with a line break, which sets it apart from what follows. */
export function formatIssue(issue: Issue): string {
  const { path, line, column, severity, code, message, hint } = issue;
  const place = printable([path, line, column].filter((part) => part !== undefined).join(':'));
  const paint = severity === 'error' ? colors.red : colors.yellow;
  const lines = [
    `${place && `${colors.bold(place)}: `}${paint(severity)} ${printable(`${code}: ${message}`)}`,
    ...excerptLines(issue, paint),
    ...(hint ? [`  ${colors.cyan('fix:')} ${printable(hint)}`] : []),
  ];
  return `${lines.join('\n')}\n`;
}

function excerptLines({ excerpt, line, column }: Issue, paint: (text: string) => string): string[] {
  if (excerpt === undefined) return [];
  const gutter = (label: string) => colors.dim(`  ${label.padStart(String(line ?? '').length)} | `);
  const shown = gutter(String(line ?? '')) + printable(excerpt);
  // The column does not count from the start of an excerpt that was cut from a long line.
  if (column === undefined || excerpt.startsWith('...')) return [shown];
  return [shown, gutter('') + blankOut(excerpt.slice(0, column - 1)) + paint('^')];
}

const blankOut = (text: string) => text.replace(/[^\t]+/g, (run) => ' '.repeat(stringWidth(printable(run))));
