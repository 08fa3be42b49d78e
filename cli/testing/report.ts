import { structuredPatch } from 'diff';
import type { Colors } from 'picocolors/types.js';
import { printable } from '../terminal/output.js';
import type { Mismatch } from './expectations.js';
import type { SuiteResult } from './run-suite.js';

const MOST_DIFF_LINES = 60;
const LONGEST_LINE = 2000;
const MOST_EDITS = 1000;

const indented = (text: string, depth: number) => text.replace(/^/gm, ' '.repeat(depth));

export function formatSuite({ path, cases, unreached }: SuiteResult, colors: Colors): string {
  const lines = cases.flatMap(({ name, line, mismatches }) =>
    mismatches.length === 0
      ? [`  ${colors.green('✓')} ${printable(name)}`]
      : [
          `  ${colors.red('✗')} ${printable(name)} ${colors.dim(printable(`(${path}:${line})`))}`,
          ...mismatches.map((mismatch) => indented(formatMismatch(mismatch, colors), 6)),
        ],
  );
  const gaps = unreached.length > 0 ? [colors.yellow(printable(`  No case reached: ${unreached.join(', ')}`))] : [];
  return [colors.bold(printable(path)), ...lines, ...gaps].join('\n');
}

export function formatMismatch({ message, expected, actual }: Mismatch, colors: Colors): string {
  if (expected === undefined || actual === undefined) return printable(message);
  const lines = diffLines(expected, actual);
  const paint = (line: string) => (line[0] === '-' ? colors.green : line[0] === '+' ? colors.red : colors.dim)(line);
  const shown = lines.slice(0, MOST_DIFF_LINES).map((line) => paint(printable(line.slice(0, LONGEST_LINE))));
  const rest = lines.length > shown.length ? [`  and ${lines.length - shown.length} more lines`] : [];
  return [`${printable(message)} (${colors.green('- expected')}, ${colors.red('+ actual')})`, ...shown, ...rest].join(
    '\n',
  );
}

function diffLines(expected: string, actual: string): string[] {
  const squeezed = (text: string) => text.replace(/\s/g, '');
  // A difference in white space alone would not show.
  if (squeezed(expected) === squeezed(actual)) return [`- ${JSON.stringify(expected)}`, `+ ${JSON.stringify(actual)}`];
  const options = { context: 3, maxEditLength: MOST_EDITS };
  const patch = structuredPatch('', '', `${expected}\n`, `${actual}\n`, undefined, undefined, options);
  if (!patch) return [`- ${JSON.stringify(expected)}`, `+ ${JSON.stringify(actual)}`];
  return patch.hunks.flatMap(({ lines }, index) => [
    ...(index > 0 ? ['  ...'] : []),
    ...lines.map((line) => `${line.charAt(0)} ${line.slice(1)}`),
  ]);
}
