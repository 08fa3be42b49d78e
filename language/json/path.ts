import type { JsonNode } from './parse.js';

export function pathSegments(dottedPath: string): string[] {
  return dottedPath
    .split('.')
    .map((segment) => segment.trim())
    .filter((segment) => segment !== '');
}

/** Follows object keys and array indexes, as in `items.0.id`. The empty path is the node itself. */
export function nodeAt(node: JsonNode, dottedPath: string): JsonNode | undefined {
  return pathSegments(dottedPath).reduce<JsonNode | undefined>(child, node);
}

function child(node: JsonNode | undefined, segment: string): JsonNode | undefined {
  if (node?.kind === 'object') return node.members.get(segment);
  return node?.kind === 'array' && /^\d+$/.test(segment) ? node.items[Number(segment)] : undefined;
}

/** A node as a variable holds it: strings decoded, null empty, all else as written. */
export function textOf(node: JsonNode): string {
  if (node.kind === 'string') return node.value;
  return node.kind === 'null' ? '' : node.raw;
}
