import { didYouMean } from '../../schemas/suggest.js';
import type { Data, DataObject } from '../../schemas/v2/data.js';
import type { ObjectType, Type } from '../../schemas/v2/type.js';
import { describe, fromJson, isList, isNumeric, isObject, isSecret } from './data.js';
import { nearMiss, respelling } from './near-miss.js';
import { isWhole } from './number.js';
import { describeType } from './print-type.js';
import { pathTo, SchemaRules } from './schema-rules.js';
import { isTimeText } from './time.js';
import { fieldOf, membersOf } from './types.js';

export interface Conformed {
  /** The value, with defaults filled in. */
  value: Data;
  /** Sentences that name the path, the wanted type and what came. Empty if the value fits. */
  problems: string[];
}

const MOST_PROBLEMS = 20;

const EXAMPLES: Partial<Record<Type['kind'], string>> = {
  timestamp: ' such as 2027-02-03T09:30:00Z',
  date: ' such as 2027-02-03',
  duration: ' such as 1h30m',
  file: ', given as {"fileId": ...}',
};

/**
 * `name` begins each path. An undeclared key that respells an absent declared one is refused, since the field would
 * always read as absent. With `nearMisses`, so is any that is close to one.
 */
export function conform(data: Data, type: Type, options: { name?: string; nearMisses?: boolean } = {}): Conformed {
  const walk = new Walk(options.nearMisses ?? false);
  const value = walk.fit(data, type, () => options.name ?? 'value');
  const more = walk.count - walk.problems.length;
  return { value, problems: more > 0 ? [...walk.problems, `and ${more} more`] : walk.problems };
}

/** Whether the value is of the type on the outside, whatever is in it. */
function isOfKind(data: Data, type: Type): boolean {
  switch (type.kind) {
    case 'any':
      return true;
    case 'null':
      return data === null;
    case 'boolean':
      return typeof data === 'boolean';
    case 'number':
    case 'integer':
      return isNumeric(data) && (type.kind === 'number' || isWhole(data));
    case 'string':
      return typeof data === 'string' ? (type.oneOf?.includes(data) ?? true) : isSecret(data) && !type.oneOf;
    case 'secret':
      return isSecret(data);
    case 'file':
      return isObject(data) && typeof data.get('fileId') === 'string';
    case 'list':
      return isList(data);
    case 'object':
      return isObject(data);
    default:
      return typeof data === 'string' && isTimeText(data, type.kind);
  }
}

function wanted(type: Type): string {
  if (type.kind === 'string' && type.oneOf?.length === 1) return `'${type.oneOf[0]}'`;
  return type.kind === 'union' ? type.of.map(wanted).join(' or ') : describeType(type) + (EXAMPLES[type.kind] ?? '');
}

/** Put together only for a problem, since most values have none. */
type Path = () => string;

class Walk {
  readonly problems: string[] = [];
  count = 0;
  private readonly rules = new SchemaRules();
  /** The rows of a list mostly have the same keys. */
  private readonly respellings = new Map<string, string | undefined>();

  constructor(private readonly refusesNearMisses: boolean) {}

  private report(problem: () => string): void {
    if (this.count++ < MOST_PROBLEMS) this.problems.push(problem());
  }

  fit(given: Data, type: Type, path: Path): Data {
    const member = membersOf(type).find((candidate) => isOfKind(given, candidate));
    if (!member && given === null && type.default !== undefined) return fromJson(type.default);
    if (!member) {
      const words = membersOf(type).flatMap((candidate) => (candidate.kind === 'string' && candidate.oneOf) || []);
      this.report(() => {
        const fix = typeof given === 'string' ? didYouMean(given, words) : undefined;
        return `${path()} must be ${wanted(type)}, but is ${describe(given)}${fix ? `. ${fix}` : ''}`;
      });
      return given;
    }
    const before = this.count;
    const value =
      member.kind === 'list' && isList(given)
        ? given.map((item, at) => this.fit(item, member.item, () => pathTo(path(), at)))
        : member.kind === 'object' && isObject(given)
          ? this.fitObject(given, member, path)
          : given;
    const schema = type.schema ?? member.schema;
    if (schema && this.count === before) {
      for (const problem of this.rules.broken(value, schema, path())) this.report(() => problem);
    }
    return value;
  }

  private respellingOf(absent: string, strays: string[]): string | undefined {
    if (strays.length === 0) return undefined;
    const key = `${absent}\n${strays.join('\n')}`;
    if (!this.respellings.has(key)) this.respellings.set(key, respelling(absent, strays));
    return this.respellings.get(key);
  }

  private refuseStandIn(absent: string, strays: string[], path: Path): void {
    const stray = this.refusesNearMisses ? nearMiss(absent, strays) : this.respellingOf(absent, strays);
    if (stray === undefined) return;
    this.report(() =>
      this.refusesNearMisses
        ? `${pathTo(path(), stray)} is not a field. Did you mean '${absent}'?`
        : `${pathTo(path(), absent)} is missing, but there is a '${stray}'. Declare that, in its place or beside it`,
    );
  }

  private fitObject(given: DataObject, type: ObjectType, path: Path): DataObject {
    let filled: Map<string, Data> | undefined;
    const put = (key: string, value: Data) => {
      if (value !== given.get(key)) (filled ??= new Map(given)).set(key, value);
    };
    let undeclared: string[] | undefined;
    const strays = () => (undeclared ??= [...given.keys()].filter((key) => !fieldOf(type, key)));
    for (const { name, optional, type: fieldType } of type.fields) {
      const value = given.get(name);
      const at = () => pathTo(path(), name);
      const slip = () => nearMiss(name, strays());
      if (value === undefined && optional) this.refuseStandIn(name, strays(), path);
      const isAbsent = value === undefined || (value === null && optional);
      if (!isAbsent) put(name, this.fit(value, fieldType, at));
      else if (fieldType.default !== undefined) put(name, this.fit(fromJson(fieldType.default), fieldType, at));
      else if (!optional) {
        this.report(
          () => `${at()} must be ${wanted(fieldType)}, but is missing${slip() ? ` (there is a '${slip()}')` : ''}`,
        );
      }
    }
    const { rest } = type;
    if (rest && rest.kind !== 'any') {
      for (const key of strays())
        put(
          key,
          this.fit(given.get(key) ?? null, rest, () => pathTo(path(), key)),
        );
    }
    return filled ?? given;
  }
}
