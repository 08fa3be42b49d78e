import type { Scalar } from '../../schemas/v2/data.js';
import type { Field, ObjectType, Type } from '../../schemas/v2/type.js';
import { isWhole } from './number.js';
import { isTimeText } from './time.js';

export const ANY: Type = { kind: 'any' };
export const NEVER: Type = { kind: 'never' };
export const NULL: Type = { kind: 'null' };
export const BOOLEAN: Type = { kind: 'boolean' };
export const NUMBER: Type = { kind: 'number' };
export const INTEGER: Type = { kind: 'integer' };
export const STRING: Type = { kind: 'string' };
export const TIMESTAMP: Type = { kind: 'timestamp' };
export const DATE: Type = { kind: 'date' };
export const DURATION: Type = { kind: 'duration' };
export const FILE: Type = { kind: 'file' };
export const SECRET: Type = { kind: 'secret' };

export const listOf = (item: Type): Type => ({ kind: 'list', item });
export const oneOf = (...words: string[]): Type => ({ kind: 'string', oneOf: words });
export const mapOf = (rest: Type): ObjectType => ({ kind: 'object', fields: [], rest });

/** An object type, spelled as a file would: a name that ends in `?` is optional. */
export function objectOf(fields: Record<string, Type>): ObjectType {
  return {
    kind: 'object',
    fields: Object.entries(fields).map(([name, type]) =>
      name.endsWith('?') ? { name: name.slice(0, -1), type, optional: true } : { name, type },
    ),
  };
}

const USUAL_HEADERS = [
  'content-disposition',
  'content-length',
  'content-range',
  'content-type',
  'etag',
  'last-modified',
  'link',
  'location',
  'retry-after',
  'x-next-page',
  'x-request-id',
  'x-total-count',
];

export const HEADERS: Type = { ...mapOf(STRING), caseless: true, usual: USUAL_HEADERS };

/** What an expression may read of a `file`. */
export const FILE_FIELDS = objectOf({ fileId: STRING, 'fileName?': STRING, mediaType: STRING, sizeBytes: INTEGER });

export function typeOfScalar(value: Scalar): Type {
  if (value === null) return NULL;
  if (typeof value === 'string') return oneOf(value);
  if (typeof value === 'boolean') return BOOLEAN;
  return isWhole(value) ? INTEGER : NUMBER;
}

export const membersOf = (type: Type): Type[] =>
  type.kind === 'union' ? type.of : type.kind === 'never' ? [] : [type];
const unionOf = (of: Type[]): Type => (of.length > 1 ? { kind: 'union', of } : (of[0] ?? NEVER));

export const nullable = (type: Type) => join(type, NULL);
export const isNullable = (type: Type) => membersOf(type).some(({ kind }) => kind === 'null');
export const withoutNull = (type: Type) =>
  isNullable(type) ? unionOf(membersOf(type).filter(({ kind }) => kind !== 'null')) : type;

export const isTime = ({ kind }: Type) => kind === 'timestamp' || kind === 'date' || kind === 'duration';
/** The type of each row, if this is a list of objects. */
export const rowOf = (type: Type | undefined) =>
  type?.kind === 'list' && type.item.kind === 'object' ? type.item : undefined;
export const fieldOf = (type: ObjectType, name: string) => type.fields.find((field) => field.name === name);

/** An optional field that has a default is always there by the time that it is read. */
export const mayBeMissing = (field: Field) => field.optional === true && field.type.default === undefined;
export const typeWhenRead = (field: Field) => (mayBeMissing(field) ? nullable(field.type) : field.type);

function partsOf(type: Type): Type[] {
  if (type.kind === 'list') return [type.item];
  if (type.kind === 'object') return [...type.fields.map((field) => field.type), ...(type.rest ? [type.rest] : [])];
  return type.kind === 'union' ? type.of : [];
}

/** Whether the type, or any type inside it, passes the test. */
export function holds(type: Type, test: (part: Type) => boolean): boolean {
  // A Set's iterator takes in what is added on the way, and parts that are shared are seen once.
  const parts = new Set([type]);
  for (const part of parts) {
    if (test(part)) return true;
    for (const inner of partsOf(part)) parts.add(inner);
  }
  return false;
}

export const holdsSecret = (type: Type) => holds(type, ({ kind }) => kind === 'secret');

/**
 * The type of a value that may come from any of several places. Kinds that have nothing in common stay apart in a
 * union, which can be passed on but not used: turning them into `any` would switch checking off in silence.
 */
export function join(...types: Type[]): Type {
  const members: Type[] = [];
  const all = types.flatMap(membersOf);
  // Beside a time, literal text that spells one is one: `at.orValue('2027-01-01')` still compares as a time.
  const asTime = (type: Type) => [TIMESTAMP, DATE, DURATION].find((time) => spellsTime(type, time)) ?? type;
  for (let type of all.some(isTime) ? all.map(asTime) : all) {
    for (let index = members.length - 1; index >= 0; index--) {
      const both = blend(members[index] ?? NEVER, type);
      if (both) members.splice(index, 1);
      type = both ?? type;
    }
    members.push(type);
  }
  return unionOf([...members.filter(({ kind }) => kind !== 'null'), ...members.filter(({ kind }) => kind === 'null')]);
}

function blend(a: Type, b: Type): Type | undefined {
  if (a === b) return a;
  const either = (kind: Type['kind']) => a.kind === kind || b.kind === kind;
  const both = (test: (type: Type) => boolean) => test(a) && test(b);
  if (either('any')) return either('null') || holdsSecret(a) || holdsSecret(b) ? undefined : ANY;
  if (a.kind === 'list' && b.kind === 'list') return listOf(join(a.item, b.item));
  if (a.kind === 'object' && b.kind === 'object') return blendObjects(a, b);
  if (a.kind === 'string' && b.kind === 'string') {
    return a.oneOf && b.oneOf ? oneOf(...new Set([...a.oneOf, ...b.oneOf])) : STRING;
  }
  if (a.kind === b.kind) return { kind: a.kind } as Type;
  if (both(({ kind }) => kind === 'number' || kind === 'integer')) return NUMBER;
  if (either('string') && (isTime(a) || isTime(b))) return STRING;
  return undefined;
}

/** Whether `text` is literal text that is a time of the given type, as `'2027-02-03'` is a date. */
export function spellsTime(text: Type, time: Type): boolean {
  return text.kind === 'string' && text.oneOf !== undefined && text.oneOf.every((word) => isTimeText(word, time.kind));
}

function blendObjects(a: ObjectType, b: ObjectType): Type {
  const names = new Set([...a.fields, ...b.fields].map((field) => field.name));
  const indexed = [a, b].map(({ fields, rest = NEVER }) => ({
    rest,
    byName: new Map(fields.map((field) => [field.name, field])),
  }));
  const fields = Array.from(names, (name): Field => {
    const sides = indexed.map(({ byName, rest }) => byName.get(name) ?? { name, type: rest, optional: true });
    const { default: _filledOnOneSide, ...type } = join(...sides.map((side) => side.type));
    return sides.some(mayBeMissing) ? { name, type, optional: true } : { name, type };
  });
  const rest = a.rest || b.rest ? { rest: join(a.rest ?? NEVER, b.rest ?? NEVER) } : {};
  return { kind: 'object', fields, ...rest, ...(a.caseless && b.caseless && { caseless: true, usual: a.usual }) };
}
