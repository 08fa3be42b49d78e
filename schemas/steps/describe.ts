import type { Parameter } from './parameter.js';
import { UNBOUNDED } from './step-schema.js';

const code = (value: string | number | boolean) => `\`${String(value).replaceAll('\n', '\\n')}\``;

/** What a parameter takes, in Markdown. */
export function valuesOf({ kind, choices, range }: Parameter): string {
  if (choices) return choices.map(code).join(', ');
  if (range) return range[1] === UNBOUNDED ? `${range[0]} or more` : `${range[0]} to ${range[1]}`;
  return kind === 'json' ? 'JSON' : kind === 'flag' ? '`true`, `false`' : kind;
}

export const defaultOf = ({ fallback }: Parameter) => (fallback === undefined || fallback === '' ? '' : code(fallback));
