import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import Database from 'libsql';
import { startGateway } from '../../api/gateway.js';
import { ROUTES } from '../../api/route-table.js';
import { createClient } from '../../client/gateway.js';
import { closePlatform, openPlatform } from '../../operations/open-platform.js';
import { PERMISSIONS } from '../../schemas/auth.js';
import { memoryIdOf } from '../../store/memories.js';
import { connectExternal } from '../../workers/connection.js';
import { lineTo } from '../support/line.js';
import { serve } from '../support/servers.js';
import { startStack, type Stack } from '../support/stack.js';
import { until } from '../support/temporal.js';

/** A route that needs no login must be listed here. */
const PUBLIC = ['/healthz', '/readyz', '/openapi.json', '/api/workflow-webhooks/{routeKey}', '/api/slack/interactions'];
const guarded = ROUTES.filter(({ path }) => !PUBLIC.includes(path));

/** In everything of Acme's, and in no request of the other scope's. */
const SECRET = 'for-acme-only';
const LEDGER = `name: ledger\ndescription: ${SECRET}\nsteps: [{id: boss, type: human_approval, parameters: {approvers: [ann]}}]`;

let stack: Stack;
let issuer: Awaited<ReturnType<typeof serve>>;
let keys: Awaited<ReturnType<typeof generateKeyPair>>;
let isIssuerUp = true;
let openApi;
/** A second gateway, with its own connections to the store and, through `link`, to Temporal. */
let second: { url: string; close(): Promise<void> };
let link;
/** Acme's things, by the name of the path parameter or field that takes them. */
let ids: Record<string, string>;

const as = (apiKey: string, url = stack.url) => createClient({ url, apiKey });

async function send(key: string | undefined, method: string, path: string, body?: unknown, url = stack.url) {
  const headers = { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) };
  const reply = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
  const text = await reply.text();
  return {
    status: reply.status,
    text,
    json: reply.headers.get('content-type')?.includes('json') ? JSON.parse(text) : {},
  };
}

async function create(method: string, path: string, body: object) {
  const { status, json } = await send('ann-key', method, path, body);
  if (status >= 300) throw new Error(`${path}: ${JSON.stringify(json)}`);
  return json;
}

async function startSecondGateway() {
  link = await lineTo(stack.temporalAddress);
  const { connection } = await connectExternal({ address: link.address });
  const platform = await openPlatform(stack.platform.config, {
    connection,
    namespace: stack.namespace,
    searchable: false,
  });
  const gateway = await startGateway(platform, { port: 0 });
  async function close() {
    await gateway.close();
    await closePlatform(platform);
    await connection.close();
    link.close();
  }
  return { url: gateway.url, close };
}

beforeAll(async () => {
  keys = await generateKeyPair('ES256');
  issuer = await serve(async () => ({
    status: isIssuerUp ? 200 : 502,
    body: { keys: [await exportJWK(keys.publicKey)] },
  }));
  const api_keys = [
    { key: 'env:ANN_KEY', scope: 'acme', subject: 'ann' },
    { key: 'file:bob.key', scope: 'acme', subject: 'bob' },
    { key: 'other-key', scope: 'other', subject: 'ann' },
  ];
  const jwt = { issuer: 'id', audience: 'fermata', jwks_url: issuer.url, scope_claim: 'org' };
  stack = await startStack(
    { auth: { api_keys, jwt } },
    { env: { ANN_KEY: 'ann-key' }, files: { 'bob.key': 'bob-key\n' } },
  );
  second = await startSecondGateway();
  openApi = (await send(undefined, 'GET', '/openapi.json')).json;

  const ann = as('ann-key');
  await ann.catalog.apply({ world: 'commons', documents: [{ path: 'ledger.yaml', yaml: LEDGER }] });
  const entry = await ann.catalog.find('ledger');
  const uploads = [{ bytes: Buffer.from(SECRET), fileName: `${SECRET}.txt`, mediaType: 'text/plain' }];
  const { runId } = await ann.runs.start({ workflow: 'ledger', input: SECRET }, { uploads, waitSeconds: 30 });
  const [{ fileId }] = (await send('ann-key', 'GET', `/api/runs/${runId}/files`)).json.items;
  const { definitionActorId, revisionId } = entry;
  ids = {
    runId,
    actorId: runId,
    sourceRunId: runId,
    stepId: 'boss',
    fileId,
    entryId: String(entry.id),
    definitionActorId,
    revisionId,
  };
  ids.artifactId = (await create('POST', '/api/scopes/acme/content-artifacts', ARTIFACT)).artifactId;
  ids.revision = '1';
  const memory = { scope: 'acme', owner: '', key: SECRET };
  const exchange = { id: 'first', runId, atMs: Date.now(), messages: [{ role: 'user', text: SECRET }] };
  await stack.platform.store.memories.put(memory, exchange, { pushedOut: [] });
  ids.memoryId = memoryIdOf(memory);
  ids.executionId = (await ann.runs.steps(runId))[0].executionId;
  ids.draftId = (await create('POST', '/api/scopes/acme/workflow-drafts', { workflowYaml: LEDGER })).draftId;
  await create('POST', '/api/schedules', SCHEDULE);
  await create('PUT', '/api/scopes/acme/workflow-webhooks/ledger', { definitionActorId, ...WEBHOOK });
});
afterAll(async () => {
  await second?.close();
  await stack.close();
  await issuer.close();
});

const ARTIFACT = { title: SECRET, firstRevision: { inlineContent: SECRET } };
const SCHEDULE = {
  scheduleId: 'ledger',
  cronExpression: '0 0 1 1 *',
  workflow: { workflowName: 'ledger', prompt: SECRET },
};
const WEBHOOK = { hmacSecret: SECRET.repeat(3), sourceId: SECRET, deliveryIdJsonPath: 'id', promptJsonPath: 'text' };

/** Whatever has no id of its own is called `ledger`. */
const fill = (path: string, scopeId: string) =>
  path.replace(/\{(\w+)\}/g, (_, name) => ({ ...ids, scopeId })[name] ?? 'ledger');

/** The least that a schema accepts, aimed at Acme's things. */
function sample(schema, name = '') {
  if (schema.anyOf ?? schema.oneOf) return sample((schema.anyOf ?? schema.oneOf)[0], name);
  if (schema.type === 'object')
    return Object.fromEntries((schema.required ?? []).map((key) => [key, sample(schema.properties[key], key)]));
  if (schema.type === 'array') return [sample(schema.items)];
  return (
    ids[name] ?? schema.const ?? schema.enum?.[0] ?? { boolean: true, number: 1, integer: 1 }[schema.type] ?? 'ledger'
  );
}

/** For bodies whose rules their JSON Schema does not tell. A new route may need one here, or a thing of Acme's in `ids`. */
const BODIES: [RegExp, () => object][] = [
  [/^post .*artifacts.*revisions$/, () => ({ inlineContent: 'x' })],
  [/:backfill$/, () => ({ from: '2020-01-01T00:00:00Z', to: '2020-01-02T00:00:00Z' })],
  [/chat:stream$/, () => ({ prompt: 'x' })],
  [/^post \/api\/ag-ui\//, () => ({ threadId: 't', runId: 'r', messages: [{ role: 'user', content: 'x' }] })],
];

/** Acme's run is still waiting. */
const OF_ENDED_RUNS = /\/(export|fork-points)$/;

function bodyFor({ method, path }) {
  const schema = openApi.paths[path][method].requestBody?.content['application/json']?.schema;
  return BODIES.find(([route]) => route.test(`${method} ${path}`))?.[1]() ?? (schema && sample(schema));
}

describe('every route', () => {
  test.each(guarded)('$method $path refuses a caller with no login or an unknown key', async ({ method, path }) => {
    expect(await send(undefined, method, fill(path, 'acme'))).toMatchObject({
      status: 401,
      json: { code: 'AUTH_REQUIRED' },
    });
    expect(await send('ann-kex', method, fill(path, 'acme'))).toMatchObject({
      status: 401,
      json: { code: 'AUTH_INVALID' },
    });
  });

  test.each(guarded)('$method $path gives another scope nothing', async (route) => {
    const { method, path } = route;
    if (path.includes('{scopeId}'))
      expect(await send('other-key', method, fill(path, 'acme'), bodyFor(route))).toMatchObject({
        status: 403,
        json: { code: 'SCOPE_FORBIDDEN' },
      });
    const { status, text } = await send('other-key', method, fill(path, 'other'), bodyFor(route));
    expect(text).not.toContain(SECRET);
    expect(status).toBeLessThan(500);
    if (!/\{(?!scopeId)/.test(path)) return expect(text).not.toContain(method === 'get' ? ids.runId : SECRET);
    // A PUT may create, so the sample need not be enough for it; the next test shows that it changed nothing.
    if (method !== 'put') expect([status, text]).toEqual([404, expect.anything()]);
    // The 404 was for the scope, and not for a wrong id.
    if (method === 'get' && !path.endsWith('/events'))
      expect((await send('ann-key', method, fill(path, 'acme'))).status).toBe(OF_ENDED_RUNS.test(path) ? 409 : 200);
  });

  test("after all of that, Acme's things are as they were", async () => {
    expect(await as('ann-key').runs.list()).toMatchObject({ items: [{ status: 'waiting' }] });
    expect(await as('ann-key').catalog.list()).toMatchObject({
      items: [{ name: 'ledger', revisionId: ids.revisionId }],
    });
    for (const path of ['/api/schedules/ledger', '/api/scopes/acme/workflow-webhooks', `/api/files/${ids.fileId}`])
      expect((await send('ann-key', 'GET', path)).text).toContain(SECRET);
  });

  test("a body cannot name another scope's definition, file or run", async () => {
    const chat = (body) => as('other-key').chat({ prompt: 'x', scopeId: 'acme', ...body });
    const source = { kind: 'definition_actor', definitionActor: { actorId: ids.definitionActorId } };
    await expect(chat({ source })).rejects.toMatchObject({ code: 'AGENT_NOT_FOUND' });
    await expect(chat({ workflow: 'ledger' })).rejects.toMatchObject({ code: 'WORKFLOW_NOT_FOUND' });
    await expect(chat({ inputParts: [{ type: 'file', fileRef: { fileId: ids.fileId } }] })).rejects.toMatchObject({
      code: 'INVALID_FILE_INPUT',
    });
    const interruptId = Buffer.from(JSON.stringify([ids.runId, 0, ids.runId, 'w'])).toString('base64url');
    const resume = { threadId: 't', runId: 'r', messages: [], resume: [{ interruptId, status: 'cancelled' }] };
    expect((await send('other-key', 'POST', '/api/ag-ui', resume)).status).toBe(404);
  });

  test('is in the API description, with a unique id and schemas whose references resolve', () => {
    const ajv = new Ajv2020({ strict: false, validateFormats: false, unicodeRegExp: false });
    const operations = ROUTES.map(({ method, path }) => openApi.paths[path][method]);
    expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(ROUTES.length);
    for (const [, reference] of JSON.stringify(openApi).matchAll(/"\$ref":"#\/([^"]*)"/g))
      expect(openApi).toHaveProperty(reference.split('/'));
    const isStart = ajv.compile(openApi.paths['/api/runs'].post.requestBody.content['application/json'].schema);
    expect([isStart({ workflow: 'a' }), isStart({ workflow: 1 })]).toEqual([true, false]);
    expect(
      ROUTES.filter(({ reply, replyType, status, path }) => !reply && !replyType && status !== 204 && path !== '/mcp'),
    ).toEqual([]);
  });
});

describe('logins', () => {
  const token = (claims: object, key = keys.privateKey) =>
    new SignJWT({ iss: 'id', aud: 'fermata', sub: 'cy', org: 'acme', exp: Date.now() / 1000 + 600, ...claims })
      .setProtectedHeader({ alg: 'ES256' })
      .sign(key);

  test('a key and a token say who the caller is', async () => {
    expect(await as('bob-key').me()).toEqual({ scope: 'acme', subject: 'bob', can: PERMISSIONS, auth: true });
    expect(await as(await token({})).me()).toEqual({ scope: 'acme', subject: 'cy', can: PERMISSIONS, auth: true });
  });

  test.each([
    ['that has expired', () => token({ exp: 1 })],
    ['that never expires', () => token({ exp: undefined })],
    ['of another issuer', () => token({ iss: 'x' })],
    ['for another audience', () => token({ aud: 'x' })],
    ['with no scope', () => token({ org: undefined })],
    ['with two scopes', () => token({ org: ['acme', 'other'] })],
    ['signed by another key', async () => token({}, (await generateKeyPair('ES256')).privateKey)],
    [
      'with no signature',
      async () => `${btoa('{"alg":"none"}').replace(/=/g, '')}.${(await token({})).split('.')[1]}.`,
    ],
  ])('a token %s is refused', async (_what, make) => {
    await expect(as(await make()).me()).rejects.toMatchObject({ kind: 'unauthenticated', code: 'AUTH_INVALID' });
  });

  test('an issuer that does not answer gives 503, and then recovers', async () => {
    isIssuerUp = false;
    const gateway = await startGateway(stack.platform, { port: 0 });
    const { me } = as(await token({}), gateway.url);
    await expect(me()).rejects.toMatchObject({ kind: 'unavailable', code: 'JWKS_UNAVAILABLE' });
    isIssuerUp = true;
    expect(await me()).toMatchObject({ subject: 'cy' });
    await gateway.close();
  });

  test('only an approver may answer, and is put on record', async () => {
    const answer = { stepId: 'boss', approved: true };
    await expect(as('bob-key').runs.resume(ids.runId, answer)).rejects.toMatchObject({ code: 'NOT_AN_APPROVER' });
    expect((await send(await token({}), 'POST', `/api/scopes/acme/runs/${ids.runId}:resume`, answer)).status).toBe(403);
    await as('ann-key').runs.resume(ids.runId, answer);
    await as('ann-key').runs.get(ids.runId, { waitSeconds: 30 });
    expect(await as('bob-key').runs.steps(ids.runId)).toMatchObject([{ annotations: { 'approval.by': 'ann' } }]);
  });

  test('a key is rotated by changing its file, and two callers may not share one', async () => {
    writeFileSync(join(stack.dir, 'bob.key'), 'new-key');
    expect([
      (await send('bob-key', 'GET', '/api/me')).status,
      (await send('new-key', 'GET', '/api/me')).status,
    ]).toEqual([401, 200]);
    writeFileSync(join(stack.dir, 'bob.key'), 'other-key');
    await expect(startGateway(stack.platform, { port: 0 })).rejects.toThrow(/key of another caller/);
    expect((await send('other-key', 'GET', '/api/me')).status).toBe(401);
    writeFileSync(join(stack.dir, 'bob.key'), 'bob-key');
  });
});

describe('two gateways', () => {
  const TWICE =
    'name: twice\nsteps: [{id: a, type: human_input}, {id: b, type: human_input}, {id: c, type: checkpoint}]';

  test('a live stream that is cut after every event, and resumed on the other gateway, has no gap and no repeat', async () => {
    const clients = [as('ann-key').runs, as('ann-key', second.url).runs];
    const { runId } = await clients[0].start({ workflowYaml: TWICE });
    const pieced = [];
    while (pieced.at(-1)?.type !== 'run.completed') {
      const runs = clients[pieced.length % 2];
      for await (const event of await runs.events(runId, { afterId: pieced.at(-1)?.id })) {
        pieced.push(event);
        if (event.type === 'wait.started') await runs.resume(runId, { stepId: event.wait.stepId, userInput: 'x' });
        break;
      }
    }
    const whole = [];
    for await (const event of await clients[0].events(runId)) whole.push(event);
    expect(pieced).toEqual(whole);
    expect(pieced.map(({ id }) => id)).toEqual(Array.from({ length: 12 }, (_, index) => index + 1));
  });

  // On PostgreSQL, test/servers kills the server instead.
  const testOnSqlite = process.env.FERMATA_TEST_DATABASE ? test.skip : test;
  testOnSqlite('one whose database is unusable answers 503, and recovers', async () => {
    const database = new Database(join(stack.platform.config.dataDir, 'fermata.db'));
    const list = () => send('ann-key', 'GET', '/api/runs', undefined, second.url);
    database.exec('PRAGMA busy_timeout = 5000; ALTER TABLE runs RENAME TO gone');
    const during = await list();
    database.exec('ALTER TABLE gone RENAME TO runs');
    database.close();
    expect(during).toMatchObject({ status: 503, json: { code: 'STORE_UNAVAILABLE' } });
    expect((await list()).status).toBe(200);
  });

  test('one that cannot reach Temporal answers 503, starts nothing, still reads, and recovers', async () => {
    const { runs, chat } = as('other-key', second.url);
    link.cut();
    await expect(chat({ prompt: 'x', workflowYaml: TWICE })).rejects.toMatchObject({
      kind: 'unavailable',
      code: 'TEMPORAL_UNAVAILABLE',
    });
    expect((await runs.list({ workflow: 'twice' })).items).toEqual([]);
    link.mend();
    await until('the gateway to be ready', async () => (await fetch(`${second.url}/readyz`)).ok);
    expect((await runs.start({ workflowYaml: TWICE }, { waitSeconds: 30 })).status).toBe('waiting');
  });
});
