import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime } from '@temporalio/worker';
import { TunedWorker } from '../../dist/workers/tuned-worker.js';
import { call, CALLS, INPUT } from '../work.js';

/** With Fermata's worker settings, and eager starts as Fermata has them. */
export async function open({ url, temporalAddress }) {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const taskQueue = 'hand-written';
  const connection = await NativeConnection.connect({ address: temporalAddress });
  const workflowsPath = fileURLToPath(new URL('hand-written-workflow.js', import.meta.url));
  const worker = await TunedWorker.create({ connection, taskQueue, workflowsPath, activities: { call } });
  void worker.run();

  const { workflow } = new Client({ connection });
  const run = (method) =>
    workflow.execute('chain', {
      workflowId: randomUUID(),
      taskQueue,
      args: [url, method, INPUT, CALLS],
      requestEagerStart: true,
    });
  return { posts: () => run('POST'), gets: () => run('GET') };
}
