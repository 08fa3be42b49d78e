import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { buildRequest } from '../../client/admission/request.js';
import { builtInDirectory } from '../../integrations/services/built-in.js';
import { publishable } from '../../integrations/services/endpoints.js';
import { sendToService } from '../../integrations/services/send.js';
import type { RouteContract } from '../../schemas/admission.js';
import { CallError } from '../../schemas/calls.js';
import { serve } from '../support/servers.js';

const CONTRACT: RouteContract = {
  method: 'POST',
  pathTemplate: '/tickets/{id}/notes',
  parameters: [
    { name: 'id', in: 'path', required: true },
    { name: 'q', in: 'query', required: true },
    { name: 'page', in: 'query', required: false, schema: { type: 'integer' } },
    { name: 'If-Match', in: 'header', required: true },
  ],
  body: { required: true, schema: { type: 'object', required: ['text'] } },
  responseModes: ['text'],
};
const GOOD = { path_params: { id: 'T' }, query: { q: 'x' }, headers: { 'if-match': 'v' }, body: { text: '' } };
const codeOf = (args: object | string, contract = CONTRACT, isAuthored = false) =>
  buildRequest(contract, isAuthored, typeof args === 'string' ? args : JSON.stringify({ ...GOOD, ...args })).then(
    () => 'accepted',
    (error) => error.failure.code.replace('NYXID_OPERATION_', ''),
  );

test.each<[string, (object | string)[]]>([
  ['ARGUMENTS_INVALID', ['[]', '{', '{"query":{"q":"fixed","q":"injected"}}']],
  ['ARGUMENT_NOT_SUPPORTED', [{ method: 'DELETE' }]],
  ['PATH_PARAMETER_MISSING', [{ path_params: {} }]],
  ['PATH_PARAMETER_UNKNOWN', [{ path_params: { id: 'T', other: 'x' } }]],
  [
    'PATH_PARAMETER_INVALID',
    ['', '.', '..', 'a/b', 'a\\b', 'a?', 'a#', '\0', '${x}', '%2F', '\ud800', [1]].map((id) => ({
      path_params: { id },
    })),
  ],
  ['QUERY_PARAMETER_MISSING', [{ query: {} }]],
  ['QUERY_PARAMETER_UNKNOWN', [{ query: { Q: 'x' } }]],
  [
    'QUERY_PARAMETER_INVALID',
    [{ query: 'q=x' }, { query: { q: {} } }, { query: { q: 'x', page: '1.5' } }, { query: { q: 'x'.repeat(20_000) } }],
  ],
  ['QUERY_PARAMETER_FORBIDDEN', [{ query: { _nyxid_via: 'x' } }, { query: { access_token: 'x' } }]],
  ['HEADER_MISSING', [{ headers: {} }]],
  ['HEADER_NOT_DECLARED', [{ headers: { Host: 'x' } }]],
  ['HEADER_INVALID', [{ headers: { 'If-Match': 'a\r\nb: c' } }, { headers: { 'If-Match': 'a', 'if-match': 'b' } }]],
  ['HEADER_FORBIDDEN', [{ headers: { Authorization: 'x' } }]],
  ['BODY_MISSING', [{ body: null }]],
  ['BODY_INVALID', [{ body: {} }]],
  ['RESPONSE_MODE_INVALID', [{ response_mode: 'base64' }]],
  ['RESPONSE_MODE_REJECTED', [{ response_mode: 'file_artifact' }]],
  ['accepted', [{}, { query: { q: 1, page: '2' } }, { path_params: { id: '50%41' } }]],
])('arguments for a published endpoint are %s', async (code, cases) => {
  for (const args of cases) expect([args, await codeOf(args)]).toEqual([args, code]);
});

test('an authored request takes no escape in its path, only strings in its query, and no undeclared body', async () => {
  expect(await codeOf({ path_params: { id: '%41' } }, CONTRACT, true)).toBe('PATH_PARAMETER_INVALID');
  expect(await codeOf({ query: { q: 1 } }, CONTRACT, true)).toBe('QUERY_PARAMETER_INVALID');
  expect(await codeOf({ response_mode: 'text' }, CONTRACT, true)).toBe('RESPONSE_MODE_REJECTED');
  expect(await codeOf({}, { ...CONTRACT, body: undefined }, true)).toBe('BODY_NOT_SUPPORTED');
});

test('whatever strings fill the slots, a request is refused or arrives as its template says', async () => {
  const server = await serve();
  const directory = builtInDirectory([{ id: 'desk', base_url: `${server.url}/api/`, durable: false }], '.');
  const destination = { directory, service: await directory.usable('desk'), maxBytes: 100 };
  const context = { signal: new AbortController().signal, idempotencyKey: 'k' } as never;
  const tricky = fc.constantFrom(
    ...'. .. / \\ ? # % %2e %2F %25 & = + ; @ : $& ${ {id} " \r\n \t \0 \ud800 ．'.split(' '),
    ' ',
  );
  const pieces = fc.array(fc.oneof(tricky, fc.string({ unit: 'binary', maxLength: 2 })), { maxLength: 3 });
  const text = fc.oneof(
    { arbitrary: fc.string({ minLength: 1, maxLength: 6 }), weight: 2 },
    { arbitrary: pieces.map((parts) => parts.join('')), weight: 1 },
  );
  const section = (name: string) =>
    fc
      .tuple(text, fc.option(text, { freq: 8 }), text)
      .map(([value, plain, other]) => ({ [name]: value, ...(plain === null && { [other]: value }) }));
  let refused = 0;

  const property = fc.asyncProperty(
    section('id'),
    section('q'),
    section('If-Match'),
    fc.boolean(),
    async (path_params, query, headers, isAuthored) => {
      const args = JSON.stringify({ ...GOOD, path_params, query, headers });
      const request = await buildRequest(CONTRACT, isAuthored, args).catch((error) => error);
      if (request instanceof CallError) return void refused++;
      await sendToService(destination, request, context);
      const sent = server.calls.at(-1);
      const [, id, search] = /^\/api\/tickets\/([^/?#\\]+)\/notes\?([^#]*)$/.exec(sent.url);
      expect([sent.method, decodeURIComponent(id), [...new URLSearchParams(search)]]).toEqual([
        'POST',
        path_params.id,
        [['q', query.q]],
      ]);
      expect(['.', '..']).not.toContain(decodeURIComponent(id));
      expect(sent.headers).toEqual({
        host: new URL(server.url).host,
        'if-match': headers['If-Match'].trim(),
        connection: expect.any(String),
        'content-length': '11',
        'content-type': 'application/json',
        'idempotency-key': 'k',
      });
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 600 }).finally(server.close);
  expect(Math.min(refused, server.calls.length)).toBeGreaterThan(100);
});

test('an endpoint that a workflow cannot call safely is skipped with the reason', () => {
  const json = (schema: object) => ({ body: { required: true, contentType: 'application/json', schema } });
  const faults = {
    'several endpoints': { id: 'twin' },
    'path slots': { path: '/a/{id}' },
    cookie: { parameters: [{ name: 'c', in: 'cookie' }] },
    'may not send': { parameters: [{ name: 'X-Api-Key', in: 'header', required: true }] },
    'not a scalar': { parameters: [{ name: 'ids', in: 'query', schema: { type: 'array' } }] },
    oneOf: json({ properties: { a: { oneOf: [] } } }),
    'not JSON': { body: { required: true, contentType: 'text/plain' } },
    'return a file': { isBinary: true },
  };
  const base = { method: 'post', path: '/a', parameters: [], isBinary: false };
  const operations = [
    ...Object.entries(faults).map(([id, fault]) => ({ ...base, id, ...fault })),
    { ...base, id: 'twin' },
  ];
  const { endpoints, skipped } = publishable([
    ...operations,
    { ...base, id: 'fine', ...json({ type: 'object', description: 'x' }) },
  ]);
  expect(endpoints.map(({ id }) => id)).toEqual(['fine']);
  expect(skipped.slice(0, -1).map(({ reason }) => reason)).toEqual(
    Object.keys(faults).map((text) => expect.stringContaining(text)),
  );
});
