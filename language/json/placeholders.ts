// The input of a scheduled or delivered run: JSON whose strings hold placeholders. A value can never leave its string.
import { JsonError, type JsonNode, parseJson } from './parse.js';
import { compactJson, type JsonTree } from './print.js';

const MAX_TEMPLATE_BYTES = 64 * 1024;
const MAX_PLACEHOLDERS = 128;
const MAX_DEPTH = 32;
const MAX_RENDERED_BYTES = 256 * 1024;

export interface JsonTemplate {
  names: string[];
  render(valueOf: (name: string) => string): string;
}

interface Dialect {
  /** Global, with the name as its one group. */
  placeholder: RegExp;
  /** `problem` continues a sentence that begins with the template. */
  invalid: (problem: string) => Error;
  tooLarge: (problem: string) => Error;
}

const bytesOf = (text: string) => new TextEncoder().encode(text).length;

export function jsonTemplate(source: string, { placeholder, invalid, tooLarge }: Dialect): JsonTemplate {
  if (bytesOf(source) > MAX_TEMPLATE_BYTES) throw invalid(`is over ${MAX_TEMPLATE_BYTES} bytes`);
  const root = parsed(source, invalid);

  function fill(node: JsonNode, valueOf: (name: string) => string, depth: number): JsonTree {
    if (node.kind === 'string')
      return { kind: 'string', value: node.value.replace(placeholder, (_all, name: string) => valueOf(name.trim())) };
    if (node.kind !== 'array' && node.kind !== 'object') return node;
    if (depth > MAX_DEPTH) throw invalid(`nests deeper than ${MAX_DEPTH}`);
    if (node.kind === 'array')
      return { kind: 'array', items: node.items.map((item) => fill(item, valueOf, depth + 1)) };
    if ([...node.members.keys()].some((key) => key.match(placeholder)))
      throw invalid('has a placeholder in a key; they belong in string values');
    const members = [...node.members].map(([key, member]) => [key, fill(member, valueOf, depth + 1)] as const);
    return { kind: 'object', members: new Map(members) };
  }

  const names: string[] = [];
  fill(root, (name) => String(names.push(name)), 1);
  if (names.length > MAX_PLACEHOLDERS) throw invalid(`has over ${MAX_PLACEHOLDERS} placeholders`);
  return {
    names,
    render(valueOf) {
      const overflow = () => tooLarge(`is over ${MAX_RENDERED_BYTES} bytes once it is filled in`);
      // Counted first, so that a large value named many times is never written out.
      if (names.reduce((sum, name) => sum + valueOf(name).length, 0) > MAX_RENDERED_BYTES) throw overflow();
      const text = compactJson(fill(root, valueOf, 1));
      if (bytesOf(text) > MAX_RENDERED_BYTES) throw overflow();
      return text;
    },
  };
}

function parsed(source: string, invalid: Dialect['invalid']): JsonNode {
  try {
    return parseJson(source);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    throw invalid(`must be JSON with placeholders only inside string values, as in {"a":"{{…}}"} (${error.message})`);
  }
}
