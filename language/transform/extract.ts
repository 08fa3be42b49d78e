import { parseList } from '../items.js';
import { JsonError, parseJson, type JsonNode } from '../json/parse.js';
import { nodeAt, pathSegments } from '../json/path.js';
import { prettyJson, type JsonTree } from '../json/print.js';
import { excerpt } from '../text.js';
import { TransformError } from './error.js';
import { countOf, optional, required, type OpParameters } from './parameters.js';
import { sortByPath } from './sort.js';

export function jsonExtract(input: string, parameters: OpParameters): string {
  const node = select('json_extract', input, optional(parameters, 'path', 'json_path') ?? '');
  const fields = parseList(optional(parameters, 'field', 'fields') ?? '').map(pathSegments);
  const projected = (item: JsonNode) =>
    item.kind === 'object' && fields.length > 0 ? (project(item, fields) ?? EMPTY_OBJECT) : item;
  if (node.kind !== 'array') return prettyJson(projected(node));

  const sortPath = optional(parameters, 'sort_by');
  const sorted = sortPath === undefined ? node.items : sortByPath(node.items, sortPath, orderOf(parameters));
  const kept = optional(parameters, 'n', 'count') === undefined ? sorted : sorted.slice(0, countOf(parameters));
  return prettyJson({ kind: 'array', items: kept.map(projected) });
}

export function jsonParse(input: string, parameters: OpParameters): string {
  const path = required(parameters, 'path', 'json_path');
  const node = select('json_parse', input, path);
  if (node.kind !== 'string') throw new TransformError(`path '${path}' must hold a string, not ${excerpt(node.raw)}`);
  try {
    return prettyJson(parseJson(node.value));
  } catch (error) {
    throw error instanceof JsonError ? new TransformError(`the string at '${path}' is ${error.message}`) : error;
  }
}

const EMPTY_OBJECT: JsonTree = { kind: 'object', members: new Map() };

function select(op: string, input: string, path: string): JsonNode {
  const node = nodeAt(parseJson(input), path);
  if (node !== undefined) return node;
  const hint = /[$[]/.test(path) ? "; write a path like 'items.0.id', without '$' or brackets" : '';
  throw new TransformError(`${op} path '${path}' was not found${hint}.`);
}

function orderOf(parameters: OpParameters): 'asc' | 'desc' {
  const order = optional(parameters, 'order')?.toLowerCase() ?? 'asc';
  if (order === 'asc' || order === 'desc') return order;
  throw new TransformError(`'order' must be asc or desc, not ${excerpt(order)}`);
}

/** The parts of a node that the paths lead to, nested as they were; undefined if they lead nowhere. */
function project(node: JsonNode, paths: string[][]): JsonTree | undefined {
  const restsByHead = new Map<string, string[][]>();
  for (const [head, ...rest] of paths) {
    if (head === undefined) return node;
    const rests = restsByHead.get(head) ?? [];
    rests.push(rest);
    restsByHead.set(head, rests);
  }
  const members = new Map<string, JsonTree>();
  for (const [head, rests] of restsByHead) {
    const child = nodeAt(node, head);
    const member = child && project(child, rests);
    if (member) members.set(head, member);
  }
  return members.size > 0 ? { kind: 'object', members } : undefined;
}
