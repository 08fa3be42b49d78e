import { describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { loadWorkflow } from '../../language/document/load.js';
import { parseLocated } from '../../language/document/located.js';
import { DEFAULT_LIMITS } from '../../schemas/limits.js';

const CLEAN = `name: w
steps:
  - id: a
    retry: {max_attempts: 2}
    prompt: |
      one
      two
  - id: b
    retry: {max_attempts: 2}
    prompt: three
`;

test.each([
  ['a byte order mark', `\uFEFF${CLEAN}`],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['document markers', `%YAML 1.1\n---\n${CLEAN}...\n`],
  ['a trailing separator', `${CLEAN}---\n# nothing more\n`],
  ['keys with no value', `${CLEAN}    next:\n    parameters:\nroles:\n`],
  [
    'anchors and merge keys',
    'name: w\nsteps:\n- &a {id: a, retry: {max_attempts: 2}, prompt: "one\\ntwo\\n"}\n- {id: b, <<: [*a], prompt: three}',
  ],
])('a file with %s loads like a clean one', (_, source) => {
  expect(loadWorkflow(source)).toEqual({ plan: loadWorkflow(CLEAN).plan, issues: [] });
});

const bomb = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}, *k${n}]`).join('\n');
const nested = (depth, inside = '') => '['.repeat(depth) + inside + ']'.repeat(depth);

test.each([
  ['two documents', `${CLEAN}---\n${CLEAN}`, 'multiple_documents', 'more than one'],
  ['a repeated key', `${CLEAN}name: again`, 'duplicate_key', "'name'"],
  ['a tab', 'name: w\nsteps:\n\t- id: a', 'yaml_syntax', 'Tabs'],
  ['an unknown tag', `${CLEAN}description: !important text`, 'yaml_syntax', '!important'],
  ['UTF-16', Buffer.from(CLEAN, 'utf16le').toString(), 'yaml_syntax', 'UTF-16'],
  ['an alias inside its anchor', `${CLEAN}description: &d [*d]`, 'invalid_alias', '*d'],
  ['a list', '- id: a', 'invalid_value', 'must be a map'],
  ['over a mebibyte', `${CLEAN}description: ${'é'.repeat(530_000)}`, 'file_too_large', 'max_file_bytes'],
  ['aliases of long text', `a: &a ${'x'.repeat(400_000)}\nb: [*a, *a]`, 'file_too_large', 'aliases'],
  ['an alias bomb', `k0: &k0 x\n${bomb}`, 'too_many_nodes', 'max_file_nodes'],
  ['a very long list', `a: [${'1,'.repeat(400_000)}]`, 'too_many_nodes', 'max_file_nodes'],
  ['very deep brackets', `a: ${nested(400_000)}`, 'too_deep', 'max_file_depth'],
  ['very deep dashes', '- '.repeat(400_000), 'too_deep', 'max_file_depth'],
  ['depth made by aliases', `a: &a ${nested(40)}\nb: ${nested(40, '*a')}`, 'too_deep', 'aliases'],
])('a file of %s is refused', (_, source, code, words) => {
  const { plan, issues } = loadWorkflow(source);
  expect(plan).toBeUndefined();
  expect(issues).toContainEqual(expect.objectContaining({ code, message: expect.stringContaining(words) }));
});

test.each([
  ['max_file_bytes', 37],
  ['max_file_nodes', 6],
  ['max_file_depth', 4],
])('a file exactly at %s loads', (limit, exact) => {
  const load = (value) =>
    loadWorkflow('name: w\nsteps: [{id: a, input: [  ]}]', { limits: { ...DEFAULT_LIMITS, [limit]: value } });
  expect(load(exact).issues).toEqual([]);
  expect(load(exact - 1).issues[0].message).toContain(limit);
});

describe('parseLocated', () => {
  const server = z.strictObject({ command: z.string(), port: z.int().default(80) });
  const schema = z.strictObject({
    servers: z.record(z.string(), z.union([z.string(), server])).default({}),
    limits: z.strictObject({}).optional(),
  });

  test.each([
    ['', { servers: {} }],
    ['limits:\n  # nothing yet\n', { servers: {} }],
    ['{"servers": {"a": {"command": "x", "port": 1}}}', { servers: { a: { command: 'x', port: 1 } } }],
  ])('reads %j', (source, value) => {
    expect(parseLocated(source, schema, {})).toEqual({ value, issues: [] });
  });

  test('places each problem, also inside a union', () => {
    const { value, issues } = parseLocated('servers:\n  a:\n    comand: x\n    port: high\n', schema, { path: 'f' });
    expect(value).toBeUndefined();
    expect(issues).toMatchObject([
      { code: 'missing_key', path: 'f', line: 2, column: 3, message: "'servers.a.command' is required" },
      { code: 'unknown_key', line: 3, column: 5, hint: "Did you mean 'command'?" },
      { code: 'invalid_value', line: 4, column: 11, excerpt: '    port: high' },
    ]);
  });
});
