import type { Issue } from '../../schemas/issue.js';
import { didYouMean } from '../../schemas/suggest.js';
import { ISSUE_CODES, type IssueCode } from './codes.js';

/** A stretch of the source. */
export interface Place {
  at: number;
  end?: number;
  /** Text to point at instead, if the stretch holds it as written. */
  find?: string;
  stepId?: string;
  field?: string;
}

const MAX_ISSUES_PER_SEVERITY = 500;
const MAX_SUGGESTIONS = 100;
const LONGEST_NAME = 100;
const EXCERPT_LENGTH = 200;

/** Collects the findings about one file. */
export class Report {
  /** Without a byte order mark, and with every line ending in `\n`. Places count from its start. */
  readonly source: string;
  readonly #found = new Map<string, { at: number; issue: Issue }>();
  readonly #counts = { error: 0, warning: 0 };
  #suggestions = 0;

  constructor(
    readonly original: string,
    private readonly path?: string,
  ) {
    this.source = original.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  }

  get hasErrors(): boolean {
    return this.#counts.error > 0;
  }

  add(
    code: IssueCode,
    place: Place,
    message: string,
    hint: string = ISSUE_CODES[code].hint,
    severity: Issue['severity'] = ISSUE_CODES[code].severity,
  ): void {
    if (this.#counts[severity] === MAX_ISSUES_PER_SEVERITY) {
      this.#noteOverflow();
      return;
    }
    const at = place.at + (place.find ? Math.max(0, this.source.slice(place.at, place.end).indexOf(place.find)) : 0);
    // An anchored node is checked once for each of its aliases.
    const identity = `${at} ${message}`;
    if (this.#found.has(identity)) return;
    this.#counts[severity]++;
    const about = {
      ...(place.stepId && { step_id: cut(place.stepId) }),
      ...(place.field && { field: cut(place.field) }),
    };
    this.#found.set(identity, { at, issue: { code, severity, message, hint, ...about } });
  }

  /** Rationed, because comparing every wrong name with every right one is quadratic. */
  suggest(typed: string, candidates: Iterable<string>): string | undefined {
    if (typed.length > LONGEST_NAME || ++this.#suggestions > MAX_SUGGESTIONS) return undefined;
    return didYouMean(typed, candidates);
  }

  /** In the order of the file. */
  issues(): Issue[] {
    const { source, path } = this;
    const lastOffset = source.trimEnd().length;
    let [line, start, end] = [0, 0, -1];
    return [...this.#found.values()]
      .sort((a, b) => a.at - b.at)
      .map(({ at, issue }) => {
        const offset = Math.min(at, lastOffset);
        while (end < offset) {
          [line, start] = [line + 1, end + 1];
          end = source.indexOf('\n', start);
          if (end < 0) end = source.length;
        }
        const excerpt = cut(source.slice(start, end), offset - start);
        return { ...issue, ...(path !== undefined && { path }), line, column: offset - start + 1, excerpt };
      });
  }

  #noteOverflow(): void {
    const code = 'too_many_issues';
    const message = `Only the first ${MAX_ISSUES_PER_SEVERITY} errors and as many warnings are listed`;
    this.#found.set(code, { at: Infinity, issue: { code, message, ...ISSUE_CODES[code] } });
  }
}

function cut(line: string, index = 0): string {
  if (line.length <= EXCERPT_LENGTH) return line;
  const from = index < EXCERPT_LENGTH ? 0 : index - EXCERPT_LENGTH / 4;
  const to = from + EXCERPT_LENGTH;
  return (from > 0 ? '...' : '') + line.slice(from, to) + (to < line.length ? '...' : '');
}
