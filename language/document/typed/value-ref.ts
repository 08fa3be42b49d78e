import { OP_SCHEMAS, REF_SCHEMAS } from '../../../schemas/typed-document.js';
import { OPERAND_KEYS, type RefFields, type TypedOp, type ValueRef } from '../../../schemas/typed.js';
import { defined } from '../fields.js';
import { toJsonText } from '../tree.js';
import type { Reader } from './reader.js';

/** Takes the place of what could not be read, so that the rest of the step is still checked. */
const UNREADABLE: ValueRef = { ref: 'literal', json: '' };

const REF_HINT = "Write '{ref: literal, value: ...}', '{ref: input, path: [key]}' or '{ref: step, id: ...}'.";

const jsonAt = (reader: Reader | undefined) => reader?.node && toJsonText(reader.node);

export function readRef(reader: Reader | undefined): ValueRef {
  if (!reader) return UNREADABLE;
  if (reader.node?.kind !== 'map' || !reader.at('ref')) return reader.refuse('be a ValueRef', REF_HINT) ?? UNREADABLE;
  const ref = reader.variant('ref', REF_SCHEMAS);
  if (ref === undefined) return UNREADABLE;
  const { id, path = [] } = reader.fields(REF_SCHEMAS[ref] as typeof REF_SCHEMAS.step, `a '${ref}' ref`);
  const fallback = jsonAt(reader.at('default'));
  switch (ref) {
    case 'literal':
      return { ref, json: jsonAt(reader.at('value')) ?? '' };
    case 'object':
      return { ref, fields: readRefFields(reader.filled('fields')) };
    case 'array':
      return { ref, items: readRefList(reader.filled('items')) };
    case 'step':
      return id ? defined({ ref, id, path, fallback }) : UNREADABLE;
    case 'last_run':
      if (path.length > 0 && path[0] !== 'output' && path.join('.') !== 'id')
        reader.at('path')?.refuse("be [id], or start with 'output'", `Write [output, ${path.join(', ')}].`);
      return defined({ ref, path, fallback });
    default:
      return defined({ ref, path, fallback });
  }
}

export function readRefFields(reader: Reader | undefined): RefFields {
  if (reader?.node?.kind !== 'map') return reader?.refuse('be a map of ValueRefs', REF_HINT) ?? [];
  return [...reader.node.entries.keys()].map((name) => [name, readRef(reader.at(name))]);
}

function readRefList(reader: Reader | undefined): ValueRef[] {
  if (reader?.node?.kind !== 'list') return reader?.refuse('be a list of ValueRefs', REF_HINT) ?? [];
  return reader.node.items.map((_, index) => readRef(reader.at(String(index))));
}

export function readOp(reader: Reader | undefined): TypedOp {
  const op = reader?.variant('op', OP_SCHEMAS);
  if (!reader || op === undefined) return { op: 'get', from: UNREADABLE, path: [] };
  const fields: { path?: string[]; keys?: string[] } = reader.fields(
    OP_SCHEMAS[op] as typeof OP_SCHEMAS.get,
    `'${op}'`,
  );
  const { path = [], keys = [] } = fields;
  if (op === 'template_object') return { op, fields: readRefFields(reader.filled('fields')) };
  if (op === 'merge') {
    const list = reader.filled('items');
    if (list?.node?.kind === 'list' && list.node.items.length === 0) list.refuse('have at least one entry');
    return { op, items: readRefList(list) };
  }
  const from = readRef(reader.filled('from'));
  if (op === 'pick') return { op, from, keys };
  if (op === 'get' || op === 'pluck') return { op, from, path };
  const key = OPERAND_KEYS[op];
  const operand: ValueRef =
    key === 'than' ? readRef(reader.filled(key)) : { ref: 'literal', json: jsonAt(reader.at(key)) ?? '' };
  return { op, from, path, operand };
}
