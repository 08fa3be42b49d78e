import type { Projection, ProjectionOperation } from '../../schemas/projection.js';
import { type JsonNode, tryParseJson } from '../json/parse.js';
import { compactJson } from '../json/print.js';
import { utf8Length } from '../text.js';

const MAX_MAPPED_ELEMENTS = 1024;
const MAX_RESULT_BYTES = 64 * 1024;

/** Its message quotes the projection only, never the reply. */
export class ProjectionError extends Error {
  override readonly name = 'ProjectionError';
}

/** Reduces a JSON reply to one object of the listed fields. Numbers keep their digits. */
export function project({ fields }: Projection, reply: string): string {
  const root = tryParseJson(reply);
  if (!root) throw new ProjectionError('the reply is not JSON, or is nested too deeply');
  const members = new Map<string, JsonNode>();
  for (const name of Object.keys(fields).sort()) {
    const fail = (problem: string): never => {
      throw new ProjectionError(`field '${name}': ${problem}`);
    };
    members.set(name, applyAll(fields[name] ?? [], root, fail));
  }
  const result = compactJson({ kind: 'object', members });
  if (utf8Length(result) > MAX_RESULT_BYTES) throw new ProjectionError(`the result is over ${MAX_RESULT_BYTES} bytes`);
  return result;
}

type Fail = (problem: string) => never;

function applyAll(operations: ProjectionOperation[], start: JsonNode, fail: Fail): JsonNode {
  return operations.reduce((node, operation) => apply(operation, node, fail), start);
}

function apply({ pointer, match, map }: ProjectionOperation, node: JsonNode, fail: Fail): JsonNode {
  if (pointer !== undefined) return resolve(node, pointer) ?? fail(`there is nothing at '${pointer}'`);
  if (match) {
    if (node.kind !== 'array') return fail("'match' needs an array");
    const [found, ...others] = node.items.filter((item) => {
      const value = resolve(item, match.pointer);
      return value?.kind === 'string' && value.value === match.equals;
    });
    if (found && others.length === 0) return found;
    return fail(`${found ? 'several elements have' : 'no element has'} '${match.equals}' at '${match.pointer}'`);
  }
  if (map) {
    if (node.kind !== 'array') return fail("'map' needs an array");
    if (node.items.length > MAX_MAPPED_ELEMENTS) return fail(`'map' takes at most ${MAX_MAPPED_ELEMENTS} elements`);
    return { kind: 'array', raw: '', items: node.items.map((item) => applyAll(map, item, fail)) };
  }
  return (node.kind === 'string' && tryParseJson(node.value)) || fail("'parse_json' needs a string that holds JSON");
}

/** RFC 6901. */
function resolve(root: JsonNode, pointer: string): JsonNode | undefined {
  return pointer
    .split('/')
    .slice(1)
    .reduce<JsonNode | undefined>((node, token) => {
      if (node?.kind === 'object') return node.members.get(token.replaceAll('~1', '/').replaceAll('~0', '~'));
      return node?.kind === 'array' && /^(0|[1-9]\d*)$/.test(token) ? node.items[Number(token)] : undefined;
    }, root);
}
