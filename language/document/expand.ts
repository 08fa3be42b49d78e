import { isAlias, isMap, isScalar, isSeq, type Alias, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import type { Limits } from '../../schemas/limits.js';
import { excerpt, utf8Length } from '../text.js';
import { enforceLimits, type Extent } from './file-limits.js';
import type { Report } from './report.js';
import type { MapNode, ScalarNode, YamlNode } from './tree.js';

/**
 * Resolves aliases and merge keys. An alias shares its anchor's node and is charged that node's extent,
 * so a file that would expand past a limit is refused without being expanded.
 */
export function expand(root: ParsedNode | null, limits: Limits, report: Report): YamlNode {
  const anchors = new Map<string, { node: YamlNode; extent: Extent }>();
  const total = { bytes: 0, nodes: 0 };
  let deepest = 0;
  let hasAliases = false;

  function charge({ bytes, nodes, depth }: Extent, at: number): void {
    total.bytes += bytes;
    total.nodes += nodes;
    deepest = Math.max(deepest, depth);
    enforceLimits({ ...total, depth }, limits, at, hasAliases);
  }

  function visit(source: ParsedNode | null, depth: number, near: number): YamlNode {
    if (source === null) return nullAt(near);
    if (isAlias(source)) return follow(source, depth);
    if (source.anchor === undefined) return build(source, depth);

    const before = { ...total, deepest };
    deepest = depth;
    anchors.delete(source.anchor);
    const node = build(source, depth);
    const extent = { bytes: total.bytes - before.bytes, nodes: total.nodes - before.nodes, depth: deepest - depth };
    anchors.set(source.anchor, { node, extent });
    deepest = Math.max(deepest, before.deepest);
    return node;
  }

  function follow({ source: name, range: [at] }: Alias.Parsed, depth: number): YamlNode {
    const anchor = anchors.get(name);
    if (anchor === undefined) {
      const message = `The alias ${excerpt(`*${name}`)} has no complete anchor before it`;
      report.add('invalid_alias', { at }, message, report.suggest(name, anchors.keys()));
      return nullAt(at);
    }
    hasAliases = true;
    charge({ ...anchor.extent, depth: depth + anchor.extent.depth }, at);
    return anchor.node;
  }

  function build(source: Exclude<ParsedNode, Alias.Parsed>, depth: number): YamlNode {
    const [at, end] = source.range;
    if (isScalar(source)) {
      charge({ bytes: utf8Length(source.source), nodes: 1, depth }, at);
      return scalar(source);
    }
    charge({ bytes: 0, nodes: 1, depth: depth + 1 }, at);
    if (isMap(source)) return { kind: 'map', at, end, entries: entriesOf(source, depth + 1) };
    return { kind: 'list', at, end, items: source.items.map((item) => visit(item, depth + 1, at)) };
  }

  function entriesOf(map: YAMLMap.Parsed, depth: number): MapNode['entries'] {
    const entries: MapNode['entries'] = new Map();
    const written = new Set<string>();
    for (const pair of map.items) {
      // An entry counts as one node, that of its value.
      if (isScalar(pair.key)) total.nodes -= 1;
      const key = visit(pair.key, depth, map.range[0]);
      const node = visit(pair.value, depth, key.at);
      if (key.kind !== 'scalar') {
        const hint = isSeq(pair.key) ? undefined : "Quote text that starts with '{{'.";
        report.add('yaml_syntax', key, 'A key must be text, not a list or a map', hint);
        continue;
      }
      const name = isScalar(pair.key) ? pair.key.source : key.text;
      if (name === '<<' && isScalar(pair.key) && pair.key.type === 'PLAIN') {
        merge(node, entries);
        continue;
      }
      if (written.has(name)) report.add('duplicate_key', key, `The key ${excerpt(name)} is written twice`);
      else entries.set(name, { keyAt: key.at, node });
      written.add(name);
    }
    return entries;
  }

  function merge(node: YamlNode, into: MapNode['entries']): void {
    for (const merged of node.kind === 'list' ? node.items : [node]) {
      if (merged.kind !== 'map') report.add('invalid_alias', merged, "'<<' merges only maps", "Write '<<: *name'.");
      else for (const [name, entry] of merged.entries) if (!into.has(name)) into.set(name, entry);
    }
  }

  return visit(root, 0, 0);
}

function nullAt(at: number): ScalarNode {
  return { kind: 'scalar', at, end: at, text: '', value: null };
}

function scalar({ source, value, range: [at, end] }: Scalar.Parsed): ScalarNode {
  const text = value === null && (source === 'null' || source === '~') ? '' : source;
  return { kind: 'scalar', at, end, text, value: value as ScalarNode['value'] };
}
