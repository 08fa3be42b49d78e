import picocolors from 'picocolors';
import type { Issue } from '../../schemas/issue.js';
import { formatMismatch } from './report.js';
import type { CaseResult, SuiteResult } from './run-suite.js';

const plain = picocolors.createColors(false);

/** XML 1.0 has no way to write most control characters, or half a surrogate pair. */
const escaped = (text: string) =>
  text
    .replace(/(?![\n\t])[\p{Cc}\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[<>&"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

function element(name: string, attributes: Record<string, string | number>, content = ''): string {
  const written = Object.entries(attributes).map(([key, value]) => ` ${key}="${escaped(String(value))}"`);
  return `<${name}${written.join('')}>${content}</${name}>\n`;
}

/** A file that could not be loaded counts as one error. */
export function junitXml(suites: SuiteResult[], invalid: Map<string, Issue[]>): string {
  const totals = (cases: CaseResult[], errors: number) => ({
    tests: cases.length + errors,
    failures: cases.filter(({ mismatches }) => mismatches.length > 0).length,
    errors,
    time: cases.reduce((sum, { durationMs }) => sum + durationMs, 0) / 1000,
  });
  const ran = suites.map(({ path, cases }) =>
    element(
      'testsuite',
      { name: path, ...totals(cases, 0) },
      `\n${cases.map((each) => testCase(path, each)).join('')}`,
    ),
  );
  const refused = [...invalid].map(([path, issues]) => {
    const lines = issues.map(({ path, line, message }) => `${path}:${line ?? 1}: ${message}`);
    const error = element('error', { message: lines[0] ?? '' }, escaped(lines.join('\n')));
    return element(
      'testsuite',
      { name: path, ...totals([], 1) },
      element('testcase', { name: path, classname: path }, error),
    );
  });
  const all = totals(
    suites.flatMap(({ cases }) => cases),
    invalid.size,
  );
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element('testsuites', all, `\n${[...ran, ...refused].join('')}`)}`;
}

function testCase(path: string, { name, line, durationMs, mismatches }: CaseResult): string {
  const details = escaped(mismatches.map((mismatch) => formatMismatch(mismatch, plain)).join('\n'));
  const failure = mismatches[0] && element('failure', { message: mismatches[0].message }, details);
  return element('testcase', { name, classname: path, file: path, line, time: durationMs / 1000 }, failure);
}
