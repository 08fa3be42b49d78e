import { didYouMean } from '../../../schemas/suggest.js';
import type { Select, Term } from '../../../schemas/v2/expression.js';
import type { ObjectType, Type } from '../../../schemas/v2/type.js';
import { isAssignable } from '../assign.js';
import { nearMiss } from '../near-miss.js';
import { isWhole } from '../number.js';
import { describeType, some } from '../print-type.js';
import type { Scope } from '../scope.js';
import * as types from '../types.js';
import { narrow, selectionId } from './guards.js';
import { required, type Checker, type Typed } from './typed.js';

const { ANY, NEVER, NULL } = types;

interface Found {
  type: Type;
  /** The type says that it may be missing, and then it reads as null. */
  isOptional?: boolean;
  /** No type can say whether it is there, as with an index. If it is not, only `.?` saves the expression. */
  isLookup?: boolean;
}

/** `isNullTest` is for `map.key != null`, which is a guard and so does not fail where the key is missing. */
export function checkSelect(checker: Checker, term: Select, scope: Scope, isNullTest = false): Typed {
  const from = checker.check(term.args[0], scope);
  const key = asKeyOf(from.type, checker.check(term.args[1], scope));
  const container = term.optional ? types.withoutNull(from.type) : required(checker, from);
  const found = select(checker, from.term, container, key.term, required(checker, key));
  const isLenient = term.optional || (isNullTest && found.isLookup && container.kind === 'object');
  const isPassedOn = term.optional && types.isNullable(from.type);
  const mayBeAbsent = found.isOptional || isPassedOn || (isLenient && found.isLookup);
  const id = selectionId(from.id, key.id);
  return {
    term: { ...term, args: [from.term, key.term], ...((isLenient || found.isOptional) && { optional: true }) },
    type: narrow(types.join(found.type, mayBeAbsent ? NULL : NEVER), id, scope),
    id,
    ifPresent: [...from.ifPresent, id],
    whyAbsent: isPassedOn ? from.whyAbsent : undefined,
  };
}

/** `headers.?Link` would otherwise always be absent, and paging would stop at the first page. */
export function asKeyOf(container: Type, key: Typed): Typed {
  const object = types.withoutNull(container);
  if (object.kind !== 'object' || !object.caseless) return key;
  const { term } = key;
  const { start, end } = term;
  if (term.kind !== 'literal')
    return { ...key, term: { kind: 'call', name: 'lower', args: [term], at: start, start, end } };
  if (typeof term.value !== 'string') return key;
  const value = term.value.toLowerCase();
  return { ...key, term: { ...term, value }, type: types.oneOf(value), id: JSON.stringify(value) };
}

function select(checker: Checker, from: Term, container: Type, key: Term, keyType: Type): Found {
  if (container.kind === 'never') return { type: NEVER };
  if (container.kind === 'any') return { type: ANY, isLookup: true };
  const object = container.kind === 'file' ? types.FILE_FIELDS : container;
  const keyIs = (wanted: Type) => isAssignable(keyType, wanted) && !types.holdsSecret(keyType);
  if (object.kind === 'object' && keyIs(types.STRING)) return fromObject(checker, from, object, key, keyType);
  const isFraction = key.kind === 'literal' && typeof key.value === 'number' && !isWhole(key.value);
  if (container.kind === 'list' && keyIs(types.NUMBER) && !isFraction) return { type: container.item, isLookup: true };

  const what = `${checker.quote(from)} is ${describeType(container)}`;
  if (key.kind === 'literal' && typeof key.value === 'string') {
    const hint = fieldHint(checker.source.slice(from.start, from.end), container, key.value);
    checker.report('unknown_field', key, `${what}, which has no field '${key.value}'.`, hint);
  } else {
    const hint =
      container.kind === 'string'
        ? 'Use charAt() or substring().'
        : 'A list takes a whole number, and an object a string.';
    checker.report('type_mismatch', key, `${what}, which cannot be indexed by ${describeType(keyType)}.`, hint);
  }
  return { type: ANY };
}

function fieldHint(from: string, container: Type, field: string): string | undefined {
  if (/^(?:length|size|count|len)$/.test(field)) return `Write \`size(${from})\`.`;
  if (/^outputs?$/.test(field)) return `A step's id is its value already: write \`${from}\`.`;
  if (container.kind === 'list')
    return `Read it of one item, \`${from}[0].${field}\`, or of all, \`${from}.map(x, x.${field})\`.`;
  if (container.kind === 'string')
    return 'If it holds JSON, give its step a `returns` type, or read it with fromJson().';
  return container.kind === 'union' ? 'Give it the same kind of value wherever it comes from.' : undefined;
}

function fromObject(checker: Checker, from: Term, object: ObjectType, key: Term, keyType: Type): Found {
  if (keyType.kind !== 'string' || !keyType.oneOf) {
    return { type: types.join(...object.fields.map(types.typeWhenRead), object.rest ?? NEVER), isLookup: true };
  }
  const { usual = [] } = object;
  for (const name of key.kind === 'literal' ? keyType.oneOf : []) {
    const meant = usual.includes(name) ? undefined : nearMiss(name, usual);
    if (meant)
      checker.report(
        'unknown_field',
        key,
        `${checker.quote(from)} is unlikely to have '${name}'.`,
        `Did you mean '${meant}'?`,
      );
  }
  const fields = keyType.oneOf.map((name) => types.fieldOf(object, name));
  const strays = keyType.oneOf.filter((_, at) => !fields[at]);
  // A table need not have a row for every word of an enum, since an `if` or a `.?` may see to the others.
  // But a row that no word names, beside a word that has no row, is a slip.
  const unused = object.fields.filter((field) => !fields.includes(field)).map((field) => field.name);
  const slip =
    strays.find((name) => nearMiss(name, unused)) ?? (strays.length === fields.length ? strays[0] : undefined);
  if (slip !== undefined && !object.rest) {
    reportUnknownField(checker, key, checker.quote(from), object, slip);
    return { type: ANY };
  }
  return {
    type: types.join(...fields.map((field) => field?.type ?? object.rest ?? NEVER)),
    isOptional: fields.some((field) => field && types.mayBeMissing(field)),
    isLookup: strays.length > 0,
  };
}

export function reportUnknownField(checker: Checker, at: Term, owner: string, object: ObjectType, name: string): void {
  const names = object.fields.map((field) => field.name);
  const deeper = object.fields.find(({ type }) => {
    const inner = types.withoutNull(type);
    return inner.kind === 'object' && types.fieldOf(inner, name);
  });
  const hint =
    (deeper && !nearMiss(name, names) ? `Did you mean '${deeper.name}.${name}'?` : didYouMean(name, names)) ??
    (names.length > 0 ? `Its fields are ${some(names).join(', ')}.` : 'Its type declares no fields.');
  checker.report('unknown_field', at, `${owner} has no field '${name}'.`, hint);
}
