/** What printing needs of a `JsonNode`, so that a tree can also be put together without source text. */
export type JsonTree =
  | { kind: 'null' | 'boolean' | 'number'; raw: string }
  | { kind: 'string'; value: string }
  | { kind: 'array'; items: readonly JsonTree[] }
  | { kind: 'object'; members: ReadonlyMap<string, JsonTree> };

export function compactJson(node: JsonTree): string {
  return print(node, '', '');
}

export function prettyJson(node: JsonTree): string {
  return print(node, '\n', '  ');
}

function print(node: JsonTree, lineStart: string, indent: string): string {
  if (node.kind === 'string') return JSON.stringify(node.value);
  if (node.kind !== 'array' && node.kind !== 'object') return node.raw;
  const inner = lineStart + indent;
  const colon = indent === '' ? ':' : ': ';
  const entries =
    node.kind === 'array'
      ? node.items.map((item) => print(item, inner, indent))
      : Array.from(node.members, ([key, member]) => JSON.stringify(key) + colon + print(member, inner, indent));
  const body = entries.length === 0 ? '' : inner + entries.join(`,${inner}`) + lineStart;
  return node.kind === 'array' ? `[${body}]` : `{${body}}`;
}
