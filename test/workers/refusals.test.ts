import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, jest, test } from '@jest/globals';
import { freePort } from '../../workers/ports.js';
import { installTemporal } from '../../workers/temporal-install.js';
import { cli } from '../support/cli.js';
import { scratch } from '../support/temporal.js';

function expectRefusal({ code, stderr }, message) {
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/\n\s+at /);
  expect(code).not.toBe(0);
}

test.each([
  ['Temporal', 0],
  ['the Temporal UI', 1000],
])('a taken port for %s is named, with the flag that changes it', async (purpose, offset) => {
  const squatter = createServer().listen(0, '127.0.0.1');
  await once(squatter, 'listening');
  const { port } = squatter.address();
  const result = await cli(['dev', '--port', `${await freePort()}`, '--temporal-port', `${port - offset}`]);
  squatter.close();

  expectRefusal(result, new RegExp(`Port ${port}, for ${purpose}.*--temporal-port`));
});

test.each([
  ['is missing', 'nowhere', /TEMPORAL_CLI_PATH is .*nowhere, which is not an executable file/],
  ['exits at once', 'broken', /did not start[^]*unknown flag/],
])('a Temporal CLI that %s is reported', async (_, name, message) => {
  const cwd = scratch({
    broken: '#!/bin/sh\necho unknown flag >&2\nexit 1\n',
    'a.yaml': 'name: a\nsteps: [{id: a, type: transform, parameters: {op: trim}}]',
  });
  chmodSync(join(cwd, 'broken'), 0o755);

  expectRefusal(await cli(['run', 'a.yaml'], { cwd, env: { TEMPORAL_CLI_PATH: join(cwd, name) } }), message);
});

describe('installing the Temporal CLI', () => {
  const offline = { name: 'a mirror', fetch: () => Promise.reject(new Error('no network')) };
  const delivering = (mode) => ({
    name: 'a shelf',
    fetch: jest.fn(async (folder: string) => {
      mkdirSync(folder);
      writeFileSync(join(folder, 'temporal'), '#!/bin/sh\n', { mode });
      return join(folder, 'temporal');
    }),
  });

  test('first uses at once fetch it once, from the first source that works', async () => {
    const target = join(scratch(), 'cache/temporal');
    const shelf = delivering(0o755);
    await Promise.all([1, 2, 3].map(() => installTemporal(target, undefined, [offline, shelf])));

    expect(shelf.fetch).toHaveBeenCalledTimes(1);
    expect(readFileSync(target, 'utf8')).toBe('#!/bin/sh\n');
  });

  test('when no source gives a binary that runs, nothing is cached and the ways to install are listed', async () => {
    const target = join(scratch(), 'temporal');

    await expect(installTemporal(target, undefined, [offline, delivering(0o644)])).rejects.toThrow(
      /a mirror: no network[^]*a shelf: .*EACCES[^]*brew install temporal[^]*TEMPORAL_CLI_PATH/,
    );
    expect(existsSync(target)).toBe(false);
  });
});
