// The expression checker. Its invariant: an expression with no findings, on values of the declared types, never fails
// for a type, a null or a declared field. Only `any` and lookups (an index, a key that is computed) are left to run time.
// It walks the tree once, passing guards down and types up. A part that has a finding is `any` from there on.
import { didYouMean } from '../../../schemas/suggest.js';
import type { Call, Collection, Macro, Name, Span, Term } from '../../../schemas/v2/expression.js';
import type { Field, Type } from '../../../schemas/v2/type.js';
import { conversion, isAssignable } from '../assign.js';
import { toJson } from '../data.js';
import { FUNCTIONS } from '../functions/library.js';
import { describeType, some } from '../print-type.js';
import { assuming, withName, type Finding, type Scope } from '../scope.js';
import * as types from '../types.js';
import { checkCall } from './call.js';
import { checkEquality, checkOrder, comparing } from './comparison.js';
import { choice, conjunction, dependence, narrow, negated, proofOf } from './guards.js';
import { checkMeeting } from './meeting.js';
import { asKeyOf, checkSelect } from './select.js';
import { required, typed, type Checker, type Proof, type Typed } from './typed.js';

const { ANY, BOOLEAN, NEVER, STRING } = types;

/** What people write who know GitHub Actions, Python or JavaScript. */
const HABITS = new Map([
  ['steps', "A step's value is read by its id alone, as in `triage.reply`."],
  ['env', 'A workflow cannot read the environment. Put the value in its input, or in a connector.'],
  ['secrets', "Secrets belong in a connector's configuration."],
  ...['True', 'False'].map((word) => [word, `Write ${word.toLowerCase()}.`] as const),
  ...['None', 'nil', 'undefined'].map((word) => [word, 'Write null.'] as const),
]);

const isNull = (term: Term | undefined) => term?.kind === 'literal' && term.value === null;
const idOf = (name: string, args: Typed[]) => `${name}(${args.map((arg) => arg.id).join()})`;

export class ExpressionChecker implements Checker {
  readonly findings: Finding[] = [];
  private macroDepth = 0;

  constructor(readonly source: string) {}

  report(code: Finding['code'], { start, end }: Span, message: string, hint?: string): void {
    this.findings.push({ code, offset: start, length: end - start, message, ...(hint && { hint }) });
  }

  quote({ start, end }: Span): string {
    const text = this.source.slice(start, end).replace(/\s+/g, ' ');
    return `\`${text.length > 60 ? `${text.slice(0, 57)}...` : text}\``;
  }

  check(term: Term, scope: Scope): Typed {
    if (term.kind === 'literal')
      return { ...typed(term, types.typeOfScalar(term.value), toJson(term.value)), isConstant: true };
    if (term.kind === 'select') return checkSelect(this, term, scope);
    const result =
      term.kind === 'name'
        ? this.name(term, scope)
        : term.kind === 'call'
          ? this.call(term, scope)
          : term.kind === 'macro'
            ? this.macro(term, scope)
            : this.collection(term, scope);
    return { ...result, type: narrow(result.type, result.id, scope) };
  }

  private name(term: Name, scope: Scope): Typed {
    const binding = scope.lookup(term.name);
    if (binding) {
      const refined = binding.refinements?.find(({ guards }) => guards.every((guard) => scope.holds(guard)));
      const id = binding.key === undefined ? term.name : `${term.name}@${binding.key}`;
      const { whyAbsent, ifPresent = [] } = binding;
      return { term, type: (refined ?? binding).type, id, ifPresent: [id, ...ifPresent], whyAbsent };
    }
    const { message, hint } = scope.explain?.(term.name) ?? { message: `Nothing is called '${term.name}' here.` };
    this.report('unknown_name', term, message, hint ?? this.nameHint(term, scope));
    return typed(term, ANY, term.name);
  }

  private nameHint({ name, start, end }: Name, scope: Scope): string {
    if (/[{,]\s*$/.test(this.source.slice(0, start)) && /^\s*:/.test(this.source.slice(end))) {
      return `Quote the key of an object: {'${name}': ...}.`;
    }
    const input = scope.lookup('input')?.type;
    if (input?.kind === 'object' && types.fieldOf(input, name)) return `Did you mean 'input.${name}'?`;
    const names = [...scope.names()];
    return (
      HABITS.get(name) ??
      didYouMean(name, names) ??
      `If it is text, quote it. The names here are ${some(names).join(', ')}.`
    );
  }

  private collection(term: Collection, scope: Scope): Typed {
    const args = term.args.map((arg) => this.check(arg, scope));
    const checked = { ...term, args: args.map((arg) => arg.term) };
    const type =
      term.kind === 'list' ? types.listOf(types.join(...args.map((arg) => arg.type))) : this.objectType(args);
    return { ...typed(checked, type, idOf(term.kind, args)), ...dependence(checked, args) };
  }

  private objectType(args: Typed[]): Type {
    const fields: Field[] = [];
    let rest: Type | undefined;
    args.forEach((key, at) => {
      if (at % 2 === 1) return;
      const type = args[at + 1]?.type ?? NEVER;
      const name = key.term.kind === 'literal' ? key.term.value : undefined;
      if (!this.isKey(key)) return;
      if (typeof name !== 'string') rest = types.join(rest ?? NEVER, type);
      else if (fields.some((field) => field.name === name)) {
        this.report('invalid_expression', key.term, `The key '${name}' is given twice.`, 'Remove one of them.');
      } else fields.push({ name, type });
    });
    return { kind: 'object', fields, ...(rest && { rest }) };
  }

  private isKey(key: Typed): boolean {
    const type = required(this, key);
    if (isAssignable(type, STRING) && !types.holdsSecret(type)) return true;
    const message = `A key must be a string, but ${this.quote(key.term)} is ${describeType(type)}.`;
    this.report('type_mismatch', key.term, message, conversion(type, STRING));
    return false;
  }

  private condition(term: Term, scope: Scope, advice?: string): Typed & { proves: Proof } {
    const checked = this.check(term, scope);
    const type = types.withoutNull(checked.type);
    if (isAssignable(type, BOOLEAN)) required(this, checked);
    else {
      const message = `${this.quote(term)} must be true or false, but is ${describeType(type)}.`;
      this.report('type_mismatch', term, message, [conversion(type, BOOLEAN), advice].filter(Boolean).join(' '));
    }
    return { ...checked, proves: proofOf(checked) };
  }

  private call(call: Call, scope: Scope): Typed {
    const [first, second, third] = call.args as [Term, Term, Term];
    const made = (type: Type, args: Typed[], term: Call = call): Typed => {
      const checked = { ...term, args: args.map((arg) => arg.term) };
      return { ...typed(checked, type, idOf(call.name, args)), ...dependence(checked, args) };
    };
    switch (call.name) {
      case '!': {
        const operand = this.condition(first, scope);
        return { ...made(BOOLEAN, [operand]), proves: negated(operand.proves) };
      }
      case '&&':
      case '||': {
        // `a || b` is `!(!a && !b)`.
        const turn = call.name === '||' ? negated : (proof: Proof) => proof;
        const advice = call.name === '||' ? 'For a default, use orValue().' : undefined;
        const a = this.condition(first, scope, advice);
        const b = this.condition(second, assuming(scope, turn(a.proves).whenTrue), advice);
        const both = made(BOOLEAN, [a, b]);
        return { ...both, proves: turn(conjunction(turn(a.proves), turn(b.proves), both.id)) };
      }
      case '?:': {
        const test = this.condition(first, scope);
        const a = this.check(second, assuming(scope, test.proves.whenTrue));
        const b = this.check(third, assuming(scope, test.proves.whenFalse));
        checkMeeting(this, a, b);
        const either = made(types.join(a.type, b.type), [test, a, b]);
        return either.type.kind === 'boolean' ? { ...either, proves: choice(test.proves, a, b, either.id) } : either;
      }
      case '==':
      case '!=':
        return this.equality(call, scope);
    }
    // What looks like a misspelt macro has a variable, which is no second mistake.
    const mayBeMacro = third !== undefined && second.kind === 'name' && !FUNCTIONS.has(call.name);
    const inner = mayBeMacro ? withName(scope, second.name, { type: ANY }) : scope;
    const args = call.args.map((arg) => this.check(arg, inner));
    if (['orValue', 'merge'].includes(call.name) && args[0] && args[1]) checkMeeting(this, args[0], args[1]);
    if (call.name === 'orValue') {
      const [value, fallback] = args;
      if (value && fallback && args.length === 2)
        return made(types.join(types.withoutNull(value.type), fallback.type), args);
      this.report('type_mismatch', call, "'orValue' takes one default.", "Write `x.?note.orValue('')`.");
      return made(ANY, args);
    }
    if (this.refusesSecrets(args)) return made(ANY, args);
    const [key, object] = args;
    if (call.name === 'in' && key && object && isOptionalField(key.term, object.type)) {
      const span = { start: call.start, end: call.end };
      const field: Term = { ...span, kind: 'select', args: [second, first] };
      return this.equality({ ...call, name: '!=', args: [field, { ...span, kind: 'literal', value: null }] }, scope);
    }
    if (call.name === 'in' && key && object) args[0] = asKeyOf(object.type, key);
    const { term, type } = checkCall(this, { ...call, args: args.map((arg) => arg.term) }, args);
    return {
      ...typed(term, type, idOf(call.name, args)),
      ...(term.args.length === args.length && dependence(term, args)),
    };
  }

  private equality(call: Call, scope: Scope): Typed {
    const isNullTest = call.args.some(isNull);
    const args = call.args.map((arg) =>
      arg.kind === 'select' ? checkSelect(this, arg, scope, isNullTest) : this.check(arg, scope),
    );
    const [a, b] = args as [Typed, Typed];
    if (!isNullTest && !this.refusesSecrets(args)) checkEquality(this, { start: call.at, end: call.at + 2 }, a, b);
    const term = { ...call, args: [a.term, b.term], ...(!isNullTest && comparing(a.type, b.type)) };

    const isEqual = { ...typed(term, BOOLEAN, idOf('==', args)), ...dependence({ ...term, name: '==' }, args) };
    const proof = proofOf(isEqual);
    const isThere = ({ type }: Typed) => !types.isNullable(type) && type.kind !== 'any';
    const whenTrue = [
      ...proof.whenTrue,
      ...(isThere(a) && !b.isConstant ? b.ifPresent : []),
      ...(isThere(b) && !a.isConstant ? a.ifPresent : []),
    ];
    const proves = { ...proof, whenTrue };
    if (call.name === '==') return { ...isEqual, proves };
    return { ...typed(term, BOOLEAN, idOf('!=', args)), ...dependence(term, args), proves: negated(proves) };
  }

  private refusesSecrets(args: Typed[]): boolean {
    const secret = args.find(({ type }) => types.holdsSecret(type));
    if (!secret) return false;
    const hint = "It can only be put, as it is, into a connector's or tool's request.";
    this.report(
      'type_mismatch',
      secret.term,
      `${this.quote(secret.term)} holds a secret, which nothing can work on.`,
      hint,
    );
    return true;
  }

  private macro(macro: Macro, outer: Scope): Typed {
    const [source, body, last] = macro.args as [Term, Term, Term?];
    const subject = this.check(source, outer);
    const item = macro.name === 'bind' ? subject.type : this.itemType(subject, macro);
    const key = `macro ${this.macroDepth++}`;
    const scope = withName(outer, macro.variable, { type: item, key });
    const isTest = last !== undefined || ['all', 'exists', 'exists_one', 'filter'].includes(macro.name);
    const test = isTest ? this.condition(body, scope) : undefined;
    const passed = assuming(scope, test?.proves.whenTrue ?? []);
    const value = test && !last ? undefined : this.check(last ?? body, passed);
    this.macroDepth--;

    const args = [subject, test, value].filter((arg) => arg !== undefined);
    const made = (type: Type, more = {}) =>
      typed({ ...macro, args: args.map((arg) => arg.term), ...more }, type, idOf(macro.name, args));
    if (!value) {
      return made(macro.name === 'filter' ? types.listOf(narrow(item, `${macro.variable}@${key}`, passed)) : BOOLEAN);
    }
    if (macro.name === 'bind') return made(value.type);
    if (macro.name === 'map') return made(types.listOf(value.type));
    const list = types.listOf(item);
    if (this.refusesSecrets([value])) return made(ANY);
    if (macro.name === 'keyBy') return made(this.isKey(value) ? keyedBy(value.type, item) : ANY);
    if (macro.name === 'groupBy')
      return made(types.listOf(types.objectOf({ key: value.type, items: list })), comparing(value.type));
    checkOrder(this, value.term, { term: value.term, type: required(this, value) });
    return made(list, comparing(value.type));
  }

  /** As in CEL, a macro goes through an object's keys. */
  private itemType(subject: Typed, { name }: Macro): Type {
    const type = required(this, subject);
    if (type.kind === 'list') return type.item;
    if (type.kind === 'object') return STRING;
    if (type.kind === 'any' || type.kind === 'never') return type;
    this.report(
      'type_mismatch',
      subject.term,
      `'${name}' needs a list, but ${this.quote(subject.term)} is ${describeType(type)}.`,
    );
    return ANY;
  }
}

const keyedBy = (key: Type, item: Type): Type =>
  key.kind === 'string' && key.oneOf ? { ...types.mapOf(item), usual: key.oneOf } : types.mapOf(item);

/** `'note' in x` is CEL's other way to write `has(x.note)`. */
function isOptionalField(key: Term, object: Type): boolean {
  if (object.kind !== 'object' || key.kind !== 'literal' || typeof key.value !== 'string') return false;
  return types.fieldOf(object, key.value)?.optional === true;
}
