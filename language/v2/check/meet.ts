// Where values meet: `else`, `on_error`, cases, `with` and `next`, `finish` and `output`.
import type { Type } from '../../../schemas/v2/type.js';
import { slipsBetween } from '../../cel/field-slips.js';
import type { Guard } from '../../cel/scope.js';
import * as types from '../../cel/types.js';
import type { Flow, Side } from './site.js';

const MOST_COMPARED = 4;

/** A field that stands in for a nearly identical one on another side is refused: if `isStrict`, even one that may be meant. */
export function meet(sides: Side[], { isStrict = false } = {}): Type {
  const met = sides.map(({ type, site, field }, index) => {
    const before = sides.slice(Math.max(0, index - MOST_COMPARED), index);
    const slip = before
      .flatMap((other) => [...slipsBetween(other.type, type)])
      .find(({ mayBeMeant }) => isStrict || !mayBeMeant);
    if (slip) {
      const message = `This value has the field '${slip.path.at(-1)}', and the one that it takes the place of has '${slip.meant}'`;
      const hint = `Did you mean '${slip.meant}'? If they are two fields, add '${slip.meant}: null' here.`;
      site.report('unknown_field', [...field, ...slip.path], message, hint, { isAboutKey: true });
    }
    return slip ? types.ANY : type;
  });
  return joinAll(met);
}

/** By halves, since joining many in a row would copy the growing type each time. */
const joinAll = (all: Type[], half = Math.floor(all.length / 2)): Type =>
  all.length > 2 ? types.join(joinAll(all.slice(0, half)), joinAll(all.slice(half))) : types.join(...all);

/** After one of several ways has been taken, only what all of them prove holds. A way that ends adds nothing. */
export function eitherOf(ways: (Flow & Omit<Side, 'type'>)[]): Flow {
  const open = ways.filter(({ ends }) => !ends);
  const [first, ...others] = open.map(({ proves = [] }) => new Set<Guard>(proves));
  const proves = [...(first ?? [])].filter((guard) => others.every((other) => other.has(guard)));
  return { type: meet(open), proves, ends: ways.length > 0 && open.length === 0 };
}

export const choiceKey = (words: string[]) => words.toSorted().join('|');

/** Texts that are written out become `string`, or the time that they spell, at any depth. A choice of words that a type declares stays one. */
export function loosen(type: Type, declared: ReadonlySet<string>): Type {
  const inner = (part: Type) => loosen(part, declared);
  switch (type.kind) {
    case 'string':
      if (!type.oneOf || declared.has(choiceKey(type.oneOf))) return type;
      return [types.TIMESTAMP, types.DATE].find((time) => types.spellsTime(type, time)) ?? types.STRING;
    case 'list':
      return { ...type, item: inner(type.item) };
    case 'object':
      return { ...type, fields: type.fields.map((field) => ({ ...field, type: inner(field.type) })) };
    case 'union':
      return types.join(...type.of.map(inner));
    default:
      return type;
  }
}

/** Kinds alone. A field that is left out fails the step that reads it, but one of another kind could be passed on. */
export function shapeOf(type: Type): Type {
  switch (type.kind) {
    case 'never':
    case 'null':
    case 'secret':
      return types.ANY;
    case 'integer':
      return types.NUMBER;
    case 'list':
      return types.listOf(shapeOf(type.item));
    case 'object':
      return {
        kind: 'object',
        fields: type.fields.map(({ name, type }) => ({ name, type: shapeOf(type), optional: true })),
      };
    case 'union':
      return types.join(...type.of.map((member) => (member.kind === 'null' ? member : shapeOf(member))));
    default:
      return type;
  }
}
