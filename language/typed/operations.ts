import type { FilterName, TypedOp, ValueRef } from '../../schemas/typed.js';
import type { JsonTree } from '../json/print.js';
import { nameOf, resolve, resolveFields, type Sources } from './resolve.js';
import { areEqual, compareNumbers, descend, find, kindOf, ValueError } from './values.js';

/** Numbers compare with numbers and strings with strings, which suits ISO dates. Any other pair has no order. */
function order(a: JsonTree, b: JsonTree): number {
  if (a.kind === 'number' && b.kind === 'number') return compareNumbers(a.raw, b.raw);
  if (a.kind !== 'string' || b.kind !== 'string') return 0;
  return a.value < b.value ? -1 : Number(a.value > b.value);
}

const FILTERS: Record<FilterName, (field: JsonTree, operand: JsonTree) => boolean> = {
  filter_eq: areEqual,
  filter_includes: (field, operand) =>
    field.kind === 'array'
      ? field.items.some((item) => areEqual(item, operand))
      : field.kind === 'string' && operand.kind === 'string' && field.value.includes(operand.value),
  filter_gt: (field, operand) => order(field, operand) > 0,
  filter_lt: (field, operand) => order(field, operand) < 0,
};

export function applyOp(op: TypedOp, sources: Sources): JsonTree {
  const mismatch = (wanted: string, ref: ValueRef, value: JsonTree) => {
    const path = 'path' in ref && ref.path.length > 0 ? `'${ref.path.join('.')}' of ` : '';
    return new ValueError(`${op.op} needs ${wanted}, but ${path}${nameOf(ref)} is ${kindOf(value)}`);
  };
  const membersOf = (ref: ValueRef) => {
    const value = resolve(ref, sources, true);
    if (value.kind !== 'object') throw mismatch('an object', ref, value);
    return value.members;
  };
  const itemsOf = (ref: ValueRef) => {
    const value = resolve(ref, sources, true);
    if (value.kind !== 'array') throw mismatch('an array', ref, value);
    return value.items;
  };

  switch (op.op) {
    case 'template_object':
      return resolveFields(op.fields, sources);
    case 'merge':
      return { kind: 'object', members: new Map(op.items.flatMap((item) => [...membersOf(item)])) };
    case 'get':
      return descend(resolve(op.from, sources, true), op.path, nameOf(op.from));
    case 'pluck':
      return { kind: 'array', items: itemsOf(op.from).map((item, index) => descend(item, op.path, `item ${index}`)) };
    case 'pick': {
      const members = membersOf(op.from);
      const picked = op.keys.flatMap((key) => {
        const member = members.get(key);
        return member ? [[key, member] as const] : [];
      });
      return { kind: 'object', members: new Map(picked) };
    }
    default: {
      const items = itemsOf(op.from);
      const operand = resolve(op.operand, sources);
      const orders = op.op === 'filter_gt' || op.op === 'filter_lt';
      if (orders && operand.kind !== 'number' && operand.kind !== 'string')
        throw mismatch("a number or a string in 'than'", op.operand, operand);
      const matches = (field: JsonTree | undefined) => field !== undefined && FILTERS[op.op](field, operand);
      return { kind: 'array', items: items.filter((item) => matches(find(item, op.path))) };
    }
  }
}
