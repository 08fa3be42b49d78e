import { fileURLToPath } from 'node:url';
import { Worker } from '@temporalio/worker';
import { createActivities } from '../activities/index.js';
import { reconcile } from '../client/reconciler.js';
import type { Services } from '../client/services.js';
import { TASK_QUEUE } from '../schemas/run.js';
import type { TemporalConnection } from './connection.js';
import { log } from './log.js';
import { repeat } from './repeat.js';

const RECONCILE_MS = 3000;
const FILE_SWEEP_MS = 3_600_000;

/** Tests load this file from the sources, and everything else from dist/. */
const BUNDLE = new URL(`../${import.meta.url.endsWith('.ts') ? 'dist/' : ''}workflow-bundle.js`, import.meta.url);

/** The benchmark gives its hand-written worker the same. */
export const WORKER_TUNING = {
  maxCachedWorkflows: 200,
  maxConcurrentActivityTaskExecutions: 1000,
  // A dead worker's runs move to another after this long.
  stickyQueueScheduleToStartTimeout: '1s',
  // An activity learns that it is cancelled from the reply to a heartbeat.
  maxHeartbeatThrottleInterval: '500ms',
  defaultHeartbeatThrottleInterval: '500ms',
  shutdownGraceTime: '2s',
  shutdownForceTime: '5s',
} as const;

export interface RunningWorker {
  /** Rejects if the worker ends by itself. */
  failed: Promise<never>;
  close(): Promise<void>;
}

/** Runs workflows, activities and the reconciler. Sharing the client's connection allows eager starts. */
export async function startWorker(
  services: Services,
  { connection, namespace }: TemporalConnection,
): Promise<RunningWorker> {
  const activities = createActivities(services);
  const worker = await Worker.create({
    connection,
    namespace,
    taskQueue: TASK_QUEUE,
    workflowBundle: { codePath: fileURLToPath(BUNDLE) },
    activities: activities.activities,
    dataConverter: services.dataConverter,
    ...WORKER_TUNING,
  });
  const running = worker.run();
  const failed = running.then(() => new Promise<never>(() => {}));
  failed.catch(() => {});
  const stopSweeping = sweepFiles(services);
  const stopReconciling = repeat(
    RECONCILE_MS,
    () => reconcile(services),
    (err) => log.error({ err }, 'The reconciler failed, and will try again'),
  );

  return {
    failed,
    async close() {
      if (worker.getState() === 'RUNNING') worker.shutdown();
      await Promise.all([
        stopReconciling(),
        stopSweeping(),
        running.catch((err: unknown) => log.warn({ err }, 'The worker did not stop cleanly')),
      ]);
      await activities.close();
    },
  };
}

/** Removes expired files now, and then hourly until the returned function is called. */
function sweepFiles({ store }: Services): () => Promise<unknown> {
  const sweep = async () => void (await store.files.sweep());
  const warn = (err: unknown) => log.warn({ err }, 'Expired files could not be removed');
  const first = sweep().catch(warn);
  const stop = repeat(FILE_SWEEP_MS, sweep, warn);
  return () => Promise.all([first, stop()]);
}
