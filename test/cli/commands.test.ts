import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { cli, daemon } from '../support/cli.js';
import { startStack } from '../support/stack.js';
import { scratch, until } from '../support/temporal.js';

const SHOUT = 'name: shout\nsteps:\n  - {id: up, type: transform, parameters: {op: uppercase}}\n';
const TYPO = SHOUT.replace('transform', 'transfrom');
const REVIEW = 'name: review\nsteps:\n  - {id: boss, type: human_approval, parameters: {prompt: Pay it?}}\n';
const PARENT = 'name: parent\nsteps:\n  - {id: ask, type: workflow_call, parameters: {workflow: review}}\n';
const SLOW = 'name: slow\nsteps:\n  - {id: nap, type: delay, parameters: {duration_ms: 200000}}\n';

test('validate reports the faults of all workflow files at once, and creates no data folder', async () => {
  const cwd = scratch({ 'ok.yaml': SHOUT, 'typo.yaml': TYPO, 'ok.test.yaml': 'cases: []', 'fermata.yaml': '{}' });
  const { code, stdout } = await cli(['validate', '.', 'absent.yaml', '--json'], { cwd });
  expect(code).toBe(2);
  expect(JSON.parse(stdout)).toMatchObject({
    valid: false,
    files: ['ok.yaml', 'typo.yaml', 'absent.yaml'],
    issues: [{ path: 'typo.yaml', line: 3 }, { code: 'unreadable_file' }],
  });
  expect(existsSync(join(cwd, '.fermata'))).toBe(false);
});

test.each([
  [
    'an invalid file',
    ['run', 'typo.yaml'],
    /^typo\.yaml:3:20: error \w+: .*\n.*transfrom.*\n +\| +\^\n +fix: .*transform/,
  ],
  ['a missing configuration', ['--config', 'absent.yaml', 'runs', 'list'], /absent\.yaml does not exist/],
  ['a mistyped option', ['run', 'typo.yaml', '--inptu', 'x'], /Did you mean --input/],
])('%s exits 2 with its cause, before any engine starts', async (_what, args, cause) => {
  const cwd = scratch({ 'typo.yaml': TYPO });
  const { code, stdout, stderr } = await cli(args, { cwd });
  expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(cause) });
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(existsSync(join(cwd, '.fermata'))).toBe(false);
});

test("on the embedded engine, a child's wait exits 3, and the printed command finishes the run", async () => {
  const cwd = scratch({ 'parent.yaml': PARENT, 'review.yaml': REVIEW });
  const waiting = await cli(['run', 'parent.yaml', '--with', '.', '--input', '250', '--data-dir', 'data'], { cwd });
  expect(waiting).toMatchObject({ code: 3, stdout: '', stderr: expect.stringContaining('Pay it?') });
  const approval = /runs approve .*/.exec(waiting.stderr)[0].split(' ');
  expect(await cli(approval, { cwd })).toMatchObject({ code: 0, stdout: '250\n' });
});

test('through --server, run pipes stdin to stdout quietly, and Ctrl-C stops a run', async () => {
  const stack = await startStack();
  try {
    const cwd = scratch({ 'shout.yaml': SHOUT, 'slow.yaml': SLOW });
    const piped = await cli(['--server', stack.url, 'run', 'shout.yaml', '--input-file', '-'], { cwd, stdin: 'hé' });
    expect(piped).toEqual({ code: 0, stdout: 'HÉ\n', stderr: '' });

    const slow = await daemon(['run', 'slow.yaml', '--server', stack.url], { cwd });
    const { runId } = await until('the run', async () => (await stack.runs.list({ workflow: 'slow' })).items[0]);
    expect((await slow.stop('SIGINT')).code).toBe(130);
    expect((await stack.runs.get(runId)).status).toBe('stopped');
  } finally {
    await stack.close();
  }
});
