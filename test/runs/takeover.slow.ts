// A worker that Temporal has given up still has its model call in flight, and another worker gets the next attempt.
import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { openEngine } from '../../workers/engine.js';
import { serveModel } from '../support/servers.js';
import { startStack } from '../support/stack.js';
import { until } from '../support/temporal.js';

const SILENCE_MS = 2000;
const workflowYaml = 'version: 2\nname: ask\nsteps: [{ id: ask, type: llm, prompt: A question }]';

/** A line to `address` that can be cut and mended. */
async function lineTo(address: string) {
  const [host, port] = address.split(':');
  const sockets: Socket[] = [];
  let isCut = false;
  const server = createServer((near) => {
    if (isCut) return void near.destroy();
    const far = connect(Number(port), host);
    sockets.push(...[near, far].map((socket) => socket.on('error', () => {})));
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    address: `127.0.0.1:${server.address().port}`,
    cut() {
      isCut = true;
      for (const socket of sockets) socket.destroy();
    },
    mend: () => (isCut = false),
    close: () => server.close(),
  };
}

let model, stack, line, workers, answer: (text: string) => void, runId: string;

const startWorker = async (address: string) =>
  workers.push(
    await openEngine(stack.platform.config, {
      temporal: 'external',
      address,
      namespace: stack.namespace,
      worker: true,
    }),
  );

beforeEach(async () => {
  const answered = new Promise<string>((resolve) => (answer = resolve));
  model = await serveModel(() => answered);
  const settings = { providers: { local: model.provider }, limits: { max_silence_ms: SILENCE_MS } };
  stack = await startStack(settings, { worker: false });
  line = await lineTo(stack.temporalAddress);
  workers = [];
  await startWorker(line.address);
  ({ runId } = await stack.runs.start({ workflowYaml }));
  await until('the model to be asked', () => model.requests.length === 1);

  line.cut();
  await startWorker(stack.temporalAddress);
  await until(
    'a later attempt to outlast the silence',
    async () => {
      const { raw } = await stack.platform.temporal.workflow.getHandle(runId).describe();
      const [{ attempt, lastHeartbeatTime, lastStartedTime }] = raw.pendingActivities;
      return attempt > 1 && lastHeartbeatTime?.seconds - lastStartedTime?.seconds > SILENCE_MS / 1000;
    },
    60_000,
  );
});

afterEach(async () => {
  answer('');
  line.mend();
  await Promise.all(workers.map((worker) => worker.close()));
  line.close();
  await stack.close();
  await model.close();
});

test("the second worker waits for the first one's reply, and the model is asked once", async () => {
  answer('A reply');
  expect(await stack.finished(runId)).toMatchObject({ status: 'completed', output: 'A reply' });
  expect(model.requests).toHaveLength(1);
});

test('a stop cuts the call that Temporal has given up', async () => {
  expect(model.countOpen()).toBe(1);
  await stack.runs.stop(runId);
  expect((await stack.finished(runId)).status).toBe('stopped');
  await until('the request to be cut', () => model.countOpen() === 0);
  expect(model.requests).toHaveLength(1);
});
