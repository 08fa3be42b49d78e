import { placeOf, type Owner, type Route } from './draft.js';
import type { Report } from './report.js';
import { isBlankNode, nodeAt, type YamlNode } from './tree.js';

const KEY_FIELDS = ['condition', 'when', 'case', 'label', 'if'];
const TARGET_FIELDS = ['next', 'to', 'target', 'step'];

/** Reads `key: id`, `key: {next: id}` or a list of `{when: key, next: id}`. */
export function readBranches(owner: Owner, report: Report): Route[] {
  const branches = nodeAt(owner.node, 'branches');
  if (branches === undefined || branches.kind === 'scalar') return [];
  const entries =
    branches.kind === 'map'
      ? Array.from(branches.entries, ([key, { node }]) => ({ key, node }))
      : branches.items.map((node) => ({ key: field(node, KEY_FIELDS)?.text, node }));

  const routes = new Map<string, Route>();
  for (const { key: writtenKey, node } of entries) {
    const key = writtenKey?.trim();
    const target = node.kind === 'scalar' ? node : field(node, TARGET_FIELDS);
    const place = { ...placeOf(owner, 'branches'), at: (target ?? node).at };
    if (key && target && !isBlankNode(target)) {
      routes.set(key, { kind: 'branch', key, target: target.text.trim(), place });
    } else {
      const hint = "Write '<key>: <step id>', or in a list '{when: <key>, next: <step id>}'.";
      report.add('ignored_value', place, `This branch is dropped, because it has no ${key ? 'target' : 'key'}`, hint);
    }
  }
  return [...routes.values()];
}

function field(node: YamlNode, names: string[]) {
  if (node.kind !== 'map') return undefined;
  const found = [...node.entries].find(([key, entry]) => names.includes(key.toLowerCase()) && !isBlankNode(entry.node));
  return found?.[1].node.kind === 'scalar' ? found[1].node : undefined;
}
