import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { historyFromJSON } from '@temporalio/common/lib/proto-utils';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { built } from '../support/temporal.js';

const FOLDER = new URL('../fixtures/histories/', import.meta.url);
const codePath = fileURLToPath(new URL('../../dist/workflow-bundle.js', import.meta.url));
const read = (name) => readFileSync(new URL(name, FOLDER), 'utf8');

test('the committed histories replay, and one with a call renamed does not', async () => {
  await built();
  Runtime.install({ logger: new DefaultLogger('ERROR'), telemetryOptions: { logging: { filter: 'error' } } });
  const files = Object.fromEntries(readdirSync(FOLDER).map((name) => [name, read(name)]));
  files.altered = files['saga.json'].replace('"name":"connector"', '"name":"tool"');

  const histories = Object.values(files).map((text) => {
    const { workflowId, history } = JSON.parse(text);
    return { workflowId, history: historyFromJSON(history) };
  });
  // The altered copy has its original's ids, so it needs a replayer of its own.
  const replay = async (histories) => {
    const errors = [];
    for await (const { error } of Worker.runReplayHistories({ workflowBundle: { codePath } }, histories))
      errors.push(error?.name);
    return errors;
  };

  expect(await replay(histories.slice(0, -1))).toEqual(readdirSync(FOLDER).map(() => undefined));
  expect(await replay(histories.slice(-1))).toEqual(['DeterminismViolationError']);
});
