import { readFileSync, realpathSync } from 'node:fs';
import { createServer } from 'node:http';
import { once } from 'node:events';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { findGateway, findServer, findTemporalAddress } from '../../workers/data-folder.js';
import { killServer, spawnServer, untilListening } from '../../workers/dev-server.js';
import { joinEmbeddedTemporal } from '../../workers/embedded-temporal.js';
import { freePort, isFree } from '../../workers/ports.js';
import { findTemporalBinary } from '../../workers/temporal-binary.js';
import { cli, daemon } from '../support/cli.js';
import { freePorts } from '../support/ports.js';
import { scratch, until } from '../support/temporal.js';

const cleanups = [];
afterAll(() => Promise.all(cleanups.map((cleanUp) => cleanUp())));

const FILES = {
  'shout.yaml': 'name: shout\nsteps: [{id: up, type: transform, parameters: {op: uppercase}}]',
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

/** A server that no command uses, as a killed one leaves it. */
async function orphanIn(folder: string) {
  const data = realpathSync(folder);
  const server = await spawnServer(await findTemporalBinary(), data, { port: await freePort() });
  cleanups.push(() => killServer(data, server));
  await untilListening(data, server);
  return server;
}

test.concurrent(
  'two commands that start at once on a new folder both finish quietly, and leave no server',
  async () => {
    const cwd = scratch(FILES);
    const results = await Promise.all(['a', 'b'].map((text) => cli(['run', 'shout.yaml', '--input', text], { cwd })));

    expect(results.map(({ code, stdout }) => [code, stdout.trim()])).toEqual([
      [0, 'A'],
      [0, 'B'],
    ]);
    for (const { stderr } of results) expect(stderr).not.toContain('"level"');
    expect(await findServer(join(cwd, '.fermata'))).toBeUndefined();
    expect(readFileSync(join(cwd, '.fermata/.gitignore'), 'utf8')).toBe('*\n');
  },
);

test.concurrent(
  'a second command joins the server, and restarts it on the same port when the first is killed with it',
  async () => {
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
  },
);

test.concurrent('a server that nobody uses is adopted by the next to join, which ends it on leaving', async () => {
  const data = scratch();
  const orphan = await orphanIn(data);

  const joined = await joinEmbeddedTemporal(data);
  expect(await findServer(data)).toEqual(orphan);
  await joined.leave();

  expect(await findTemporalAddress(data)).toBeUndefined();
  expect(await isFree(orphan.port)).toBe(true);
});

test.concurrent(
  'fermata dev replaces an orphan on another port, restarts a killed server, and ends it on SIGTERM',
  async () => {
    const data = scratch();
    const orphan = await orphanIn(data);
    const [port, temporalPort] = await freePorts(2);
    const dev = await start(['dev', '--port', `${port}`, '--temporal-port', `${temporalPort}`, '--data-dir', data]);
    const url = await until('the gateway', () => findGateway(data));
    expect(await findTemporalAddress(data)).toBe(`127.0.0.1:${temporalPort}`);
    expect(await isFree(orphan.port)).toBe(true);

    const headers = { 'content-type': 'application/json' };
    const post = (path, body) =>
      fetch(`${url}/api/runs${path}`, { method: 'POST', headers, body: JSON.stringify(body) });
    const workflowYaml = 'name: held\nsteps: [{id: hold, type: wait_signal, parameters: {signal_name: go}}]';
    const { runId, status } = await (await post('?wait=50', { workflowYaml })).json();
    expect(status).toBe('waiting');

    process.kill((await findServer(data)).pid, 'SIGKILL');
    await dev.printed(/restarted/);
    await post(`/${runId}/signal`, { signalName: 'go' });
    await until('the run to complete', async () => {
      const { status } = await (await fetch(`${url}/api/runs/${runId}`)).json();
      return status === 'completed';
    });

    await dev.stop();
    expect(await isFree(temporalPort)).toBe(true);
  },
);

test.concurrent(
  'stale records that name some other live process are taken for neither a server nor a gateway',
  async () => {
    const [pid, port] = [process.pid, await freePort()];
    const data = scratch({
      'temporal.json': JSON.stringify({ pid, port }),
      'gateway.json': JSON.stringify({ pid, url: `http://127.0.0.1:${port}` }),
    });

    expect([await findServer(data), await findGateway(data)]).toEqual([undefined, undefined]);
  },
);

test.concurrent(
  'SIGINT to the whole process group, server included, still stops the run and leaves no server',
  async () => {
    const { cwd, data, called } = await gatedProject();
    const command = await start(['run', 'call.yaml', '--json'], cwd);
    await called(1);

    process.kill(-command.pid, 'SIGINT');
    const { stdout } = await command.exited;

    expect(JSON.parse(stdout)).toMatchObject({ status: 'stopped' });
    expect(await findServer(data)).toBeUndefined();
  },
);
