import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { once } from 'node:events';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { findGateway, findServer, findTemporalAddress } from '../../workers/data-folder.js';
import { freePort, isFree } from '../../workers/ports.js';
import { cli, daemon } from '../support/cli.js';
import { scratch, until } from '../support/temporal.js';

const cleanups = [];
afterEach(() => Promise.all(cleanups.splice(0).map((cleanUp) => cleanUp())));

const FILES = {
  'shout.yaml': 'name: shout\nsteps: [{id: up, type: transform, parameters: {op: uppercase}}]',
  'held.yaml': 'name: held\nsteps: [{id: hold, type: wait_signal, parameters: {signal_name: go}}]',
  'call.yaml': `name: call
steps: [{id: ask, type: connector_call, parameters: {connector: gate, method: POST, path: /}}]`,
};

async function start(args, cwd) {
  const command = await daemon(args, { cwd });
  cleanups.push(command.kill);
  return command;
}

/** A project whose `call.yaml` goes on until the test opens the gate. */
async function gatedProject() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  const keys = new Set();
  const gate = createServer((request, response) => {
    keys.add(request.headers['idempotency-key']);
    opened.then(() => response.end('through'));
  }).listen(0, '127.0.0.1');
  await once(gate, 'listening');
  cleanups.push(() => gate.close().closeAllConnections());
  const http = { baseUrl: `http://127.0.0.1:${gate.address().port}`, allowedMethods: ['POST'], allowedPaths: ['/'] };
  const cwd = scratch({
    ...FILES,
    'fermata.yaml': JSON.stringify({ connectors: [{ name: 'gate', type: 'http', http }] }),
  });
  const called = (count) => until(`${count} calls`, () => keys.size >= count);
  return { cwd, data: join(cwd, '.fermata'), open, called };
}

async function startDev(cwd) {
  const [port, temporalPort] = [await freePort(), await freePort()];
  const dev = await start(['dev', '--port', `${port}`, '--temporal-port', `${temporalPort}`], cwd);
  const url = await until('the gateway', () => findGateway(join(cwd, '.fermata')));
  return { dev, url, temporalPort };
}

test('two commands that start at once on a new folder both finish quietly, and leave no server', async () => {
  const cwd = scratch(FILES);
  const results = await Promise.all(['a', 'b'].map((text) => cli(['run', 'shout.yaml', '--input', text], { cwd })));

  expect(results.map(({ code, stdout }) => [code, stdout.trim()])).toEqual([
    [0, 'A'],
    [0, 'B'],
  ]);
  for (const { stderr } of results) expect(stderr).not.toContain('"level"');
  expect(await findServer(join(cwd, '.fermata'))).toBeUndefined();
  expect(readFileSync(join(cwd, '.fermata/.gitignore'), 'utf8')).toBe('*\n');
});

test('a second command joins the server, and restarts it on the same port when the first is killed with it', async () => {
  const { cwd, data, open, called } = await gatedProject();
  const first = await start(['run', 'call.yaml'], cwd);
  await called(1);
  const original = await findServer(data);
  const second = await start(['run', 'call.yaml'], cwd);
  await called(2);
  expect(await findServer(data)).toEqual(original);

  await first.kill();
  const successor = await until('a new server', () => findServer(data));
  open();

  expect(successor.pid).not.toBe(original.pid);
  expect(successor.port).toBe(original.port);
  expect(await second.exited).toMatchObject({ code: 0, stdout: expect.stringContaining('through') });
});

test('a server whose command was killed is adopted by the next command, which ends it', async () => {
  const { cwd, data, open, called } = await gatedProject();
  const killed = await start(['run', 'call.yaml'], cwd);
  await called(1);
  const orphan = await findServer(data);
  await killed.stop('SIGKILL');

  const next = await start(['run', 'call.yaml'], cwd);
  await called(2);
  expect(await findServer(data)).toEqual(orphan);
  open();

  expect((await next.exited).code).toBe(0);
  expect(await findTemporalAddress(data)).toBeUndefined();
  expect(await isFree(orphan.port)).toBe(true);
});

test('fermata dev replaces an orphan on another port, restarts a killed server, and ends it on SIGTERM', async () => {
  const cwd = scratch(FILES);
  const data = join(cwd, '.fermata');
  const earlier = await startDev(cwd);
  expect((await cli(['run', 'held.yaml'], { cwd })).code).toBe(3);
  await earlier.dev.stop('SIGKILL');
  expect(await findGateway(data)).toBeUndefined();

  const { dev, url, temporalPort } = await startDev(cwd);
  expect(await findTemporalAddress(data)).toBe(`127.0.0.1:${temporalPort}`);
  expect(await isFree(earlier.temporalPort)).toBe(true);

  process.kill((await findServer(data)).pid, 'SIGKILL');
  await dev.printed(/restarted/);
  const [{ runId }] = (await (await fetch(`${url}/api/runs`)).json()).items;
  await fetch(`${url}/api/runs/${runId}/signal`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ signalName: 'go' }),
  });
  await until('the run to complete', async () => {
    const { status } = await (await fetch(`${url}/api/runs/${runId}`)).json();
    return status === 'completed';
  });

  await dev.stop();
  expect(await isFree(temporalPort)).toBe(true);
});

test('a stale record that names some other live process is not taken for a server', async () => {
  const record = JSON.stringify({ pid: process.pid, port: await freePort() });
  const cwd = scratch({ ...FILES, '.fermata/temporal.json': record });

  expect(await cli(['run', 'shout.yaml', '--input', 'a'], { cwd })).toMatchObject({ code: 0, stdout: 'A\n' });
});

test('SIGINT to the whole process group, server included, still stops the run and leaves no server', async () => {
  const { cwd, data, called } = await gatedProject();
  const command = await start(['run', 'call.yaml'], cwd);
  await called(1);

  process.kill(-command.pid, 'SIGINT');
  await command.exited;

  expect(await findServer(data)).toBeUndefined();
  const { stdout } = await cli(['runs', 'list', '--json'], { cwd });
  expect(stdout).toMatch(/"status": ?"stopped"/);
});
