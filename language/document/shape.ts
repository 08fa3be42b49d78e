import type { z } from 'zod';
import { excerpt } from '../text.js';
import type { Place, Report } from './report.js';
import { descriptionAt, keysAt } from './schema-keys.js';
import { isNull, nodeAt, toData, type ScalarNode, type YamlNode } from './tree.js';

type Path = PropertyKey[];
type Problem = z.core.$ZodIssue;

export interface ShapeContext {
  report: Report;
  read: (scalar: ScalarNode) => unknown;
  /** The key that holds the node. */
  label?: string;
  stepId?: string;
}

const TYPE_NAMES: Partial<Record<string, string>> = {
  object: 'a map',
  record: 'a map',
  array: 'a list',
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
};

/** Parses a node by a zod schema, and reports each problem at its place in the file. */
export function checkShape<T>(root: YamlNode, schema: z.ZodType<T>, context: ShapeContext): T | undefined {
  const { report, read, label, stepId } = context;
  const parse = (readScalar: typeof read) => schema.safeParse(toData(root, readScalar), { error: describe });
  let result = parse(read);
  // A key with nothing after it, as when its entries are commented out, counts as absent.
  if (!result.success) result = parse((scalar) => (isNull(scalar) ? undefined : read(scalar)));
  if (result.success) return result.data;

  for (const problem of result.error.issues.flatMap((issue) => likeliest(issue, []))) {
    const { path } = problem;
    const field = [label, ...path].filter((key) => key !== undefined).join('.');
    const place = (...more: Path): Place => ({ at: offsetOf(root, [...path, ...more]), stepId, field });
    const node = nodeAt(root, ...path);
    const known = keysAt(schema, path);
    const keysHint = known.length > 0 ? `The keys are ${known.join(', ')}.` : undefined;
    if (problem.code === 'unrecognized_keys') {
      for (const key of problem.keys) {
        const hint = report.suggest(key, known) ?? keysHint;
        report.add('unknown_key', place(key), `Unknown key ${excerpt(key)}${field && ` in ${excerpt(field)}`}`, hint);
      }
    } else if (node === undefined && problem.code !== 'custom' && path.length > 0) {
      report.add('missing_key', place(), `${excerpt(field)} is required`, `Add '${String(path.at(-1))}' with a value.`);
    } else {
      const subject = field === '' ? 'The file' : excerpt(field);
      const message = `${subject}${problem.message.startsWith('must ') ? '' : ':'} ${problem.message}`;
      const hint = valueHint(problem, node, report) ?? keysHint ?? descriptionAt(schema, path);
      report.add('invalid_value', { ...place(), ...(node && { at: node.at }) }, message, hint);
    }
  }
  return undefined;
}

function describe(problem: z.core.$ZodRawIssue): string | undefined {
  if (problem.code === 'invalid_type') return `must be ${TYPE_NAMES[problem.expected] ?? problem.expected}`;
  return problem.code === 'invalid_value' ? `must be ${problem.values.map(String).join(' or ')}` : undefined;
}

function valueHint(problem: Problem, node: YamlNode | undefined, report: Report): string | undefined {
  if (node?.kind !== 'scalar') return node && "Check the indentation, and quote text that starts with '{' or '['.";
  if (problem.code === 'invalid_value') return report.suggest(node.text, problem.values.map(String));
  if (node.text.includes('${')) return 'Write a literal: expressions are not evaluated here.';
  return problem.code === 'invalid_type' && problem.expected === 'string' ? 'Put it in quotes.' : undefined;
}

/** Of a union's alternatives, the problems of the one that the author seems to have meant. */
function likeliest(problem: Problem, parent: Path): Problem[] {
  const path = [...parent, ...problem.path];
  const [meant] = (problem.code === 'invalid_union' ? problem.errors : [])
    .filter((problems) => !problems.every(isWrongKind))
    .sort((a, b) => a.length - b.length);
  return meant ? meant.flatMap((inner) => likeliest(inner, path)) : [{ ...problem, path }];
}

function isWrongKind(problem: Problem): boolean {
  if (problem.path.length > 0) return false;
  return problem.code === 'invalid_union' ? problem.errors.flat().every(isWrongKind) : problem.code === 'invalid_type';
}

/** Where the last key of the path that exists is written. */
function offsetOf(root: YamlNode, path: Path): number {
  let [node, at]: [YamlNode | undefined, number] = [root, root.at];
  for (const key of path) {
    const child = nodeAt(node, key);
    at = (node?.kind === 'map' ? node.entries.get(String(key))?.keyAt : child?.at) ?? at;
    node = child;
  }
  return at;
}
