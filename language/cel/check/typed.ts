import type { Span, Term } from '../../../schemas/v2/expression.js';
import type { Type } from '../../../schemas/v2/type.js';
import type { Finding, Guard, Scope } from '../scope.js';
import { ANY, isNullable, withoutNull } from '../types.js';

/** A term, as the checker knows it. */
export interface Typed {
  /** With the annotations that evaluation needs. */
  term: Term;
  type: Type;
  /** The same for terms that mean the same, however they are spaced or quoted. As a guard it says: this is present. */
  id: string;
  /** What is present if this is: itself, and whatever it was selected from. */
  ifPresent: Guard[];
  /** Set where the term is made of other conditions. */
  proves?: Proof;
  /** For a term of one input: that input, and what is left of the term if the input is absent. */
  onAbsence?: { ifPresent: Guard[]; term: Term };
  isConstant?: boolean;
  whyAbsent?: string;
}

export interface Proof {
  whenTrue: Guard[];
  whenFalse: Guard[];
}

/** One expression's check, as its parts see it. */
export interface Checker {
  check(term: Term, scope: Scope): Typed;
  report(code: Finding['code'], span: Span, message: string, hint?: string): void;
  /** A term's source, in backticks. */
  quote(span: Span): string;
  source: string;
}

export const typed = (term: Term, type: Type, id: string): Typed => ({ term, type, id, ifPresent: [id] });

const DEFAULTS: Partial<Record<Type['kind'], string>> = {
  string: "''",
  number: '0',
  integer: '0',
  boolean: 'false',
  list: '[]',
};

/** The type of an operand that must not be null. */
export function required(checker: Checker, { term, type, whyAbsent }: Typed): Type {
  if (!isNullable(type)) return type;
  const present = withoutNull(type);
  if (term.kind === 'literal') {
    checker.report('type_mismatch', term, 'This cannot be null.');
    return ANY;
  }
  const source = checker.source.slice(term.start, term.end);
  const text = term.kind === 'call' && term.name === '?:' ? `(${source})` : source;
  const isField = term.kind === 'select';
  const guard = isField ? `has(${text.replaceAll('.?', '.')})` : `${text} != null`;
  const optional = isField && !text.includes('?') ? text.replace(/\.(\w+)$/, '.?$1') : text;
  const other =
    present.kind === 'object'
      ? `read its fields with \`${text}.?${present.fields[0]?.name ?? 'field'}\``
      : `give it a default with \`${optional}.orValue(${DEFAULTS[present.kind] ?? '...'})\``;
  const message = `${checker.quote(term)} may be absent${whyAbsent ? `: ${whyAbsent}` : ''}.`;
  checker.report('maybe_absent', term, message, `Guard it with \`${guard}\`, or ${other}.`);
  return present;
}
