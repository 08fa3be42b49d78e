// `fermata worker` and `fermata api` as an operator runs them, on a Temporal that asks for TLS and a login.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { cli, daemon } from '../support/cli.js';
import { freePorts } from '../support/ports.js';
import { serve } from '../support/servers.js';
import { createNamespace, scratch, until } from '../support/temporal.js';
import { tlsFront } from '../support/tls-front.js';

const API_KEY = 'cloud-api-key';
const workflowYaml = `
name: order
steps:
  - { id: charge, type: connector_call, parameters: { connector: shop, method: POST, path: /charge } }`;

let front, shop, cwd, tls, worker, gateway, gatewayUrl, workerUrl;
let answerShop: () => void;
const daemons = [];

async function start(args: string[], env: object) {
  const command = await daemon(args, { cwd, env: { ...tls, FERMATA_LOG_LEVEL: 'info', ...env } });
  daemons.push(command);
  await command.printed(/is ready/);
  return command;
}

beforeAll(async () => {
  const { address, namespace } = await createNamespace();
  front = await tlsFront(address, API_KEY);
  shop = await serve(() => new Promise((resolve) => (answerShop = () => resolve({ body: 'charged' }))));
  const http = { baseUrl: shop.url, allowedMethods: ['POST'], allowedPaths: ['/'] };
  cwd = scratch({ 'fermata.yaml': JSON.stringify({ connectors: [{ name: 'shop', type: 'http', http }] }) });
  tls = {
    TEMPORAL_ADDRESS: front.address,
    TEMPORAL_NAMESPACE: namespace,
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: front.file('ca.pem'),
  };
  const certificate = {
    TEMPORAL_TLS_CLIENT_CERT_PATH: front.file('leaf.pem'),
    TEMPORAL_TLS_CLIENT_KEY_PATH: front.file('leaf.key'),
  };
  const [port] = await freePorts(1);
  workerUrl = `http://127.0.0.1:${port}`;
  [worker, gateway] = await Promise.all([
    start(['worker', '--metrics-port', `${port}`], { TEMPORAL_API_KEY: API_KEY }),
    start(['api', '--port', '0'], certificate),
  ]);
  [gatewayUrl] = await gateway.printed(/http:[^,]+/);
});
afterAll(async () => {
  await Promise.all([...daemons.map((command) => command.kill()), shop?.close()]);
  front?.close();
});

test('a wrong API key is refused with the settings to check, and is not printed', async () => {
  const { code, stderr } = await cli(['api'], { cwd, env: { ...tls, TEMPORAL_API_KEY: 'wrong-api-key' } });
  expect(code).not.toBe(0);
  expect(stderr).toMatch(/TEMPORAL_API_KEY/);
  expect(stderr).not.toContain('wrong-api-key');
});

test("a worker's port answers probes and scrapes", async () => {
  const statuses = ['/healthz', '/readyz', '/other'].map(async (path) => (await fetch(workerUrl + path)).status);
  expect(await Promise.all(statuses)).toEqual([200, 200, 404]);
  expect(await (await fetch(`${workerUrl}/metrics`)).text()).toContain('fermata_runs_started_total 0');
});

test('after SIGTERM a call and a request under way finish, a stream is cut, and the log names run and step', async () => {
  const headers = { 'content-type': 'application/json' };
  const body = JSON.stringify({ workflowYaml, input: 'a private input' });
  const reply = fetch(`${gatewayUrl}/api/runs?wait=50`, { method: 'POST', headers, body });
  await until('the call', () => shop.calls.length);
  const [, runId] = await worker.printed(/"runId":"([^"]+)".*"step.started"/);
  const stream = await fetch(`${gatewayUrl}/api/runs/${runId}/events`);

  const exits = Promise.all([worker.stop(), gateway.stop()]);
  await expect(stream.text()).rejects.toThrow('terminated');
  await expect(fetch(`${gatewayUrl}/healthz`)).rejects.toThrow('fetch failed');
  await worker.printed(/is stopping/);
  await start(['worker'], { TEMPORAL_API_KEY: API_KEY });
  answerShop();

  expect(await (await reply).json()).toMatchObject({ status: 'completed', output: 'charged' });
  expect((await exits).map(({ code }) => code)).toEqual([0, 0]);
  expect(shop.calls).toHaveLength(1);
  const lines = worker.output.stderr.trim().split('\n').map(JSON.parse);
  expect(lines).toContainEqual(
    expect.objectContaining({ msg: 'step.started', runId, stepId: 'charge', level: 'info' }),
  );
  expect(worker.output.stderr).not.toContain('a private input');
});
