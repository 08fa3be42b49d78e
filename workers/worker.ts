import { fileURLToPath } from 'node:url';
import { Worker } from '@temporalio/worker';
import { createActivities } from '../activities/index.js';
import { log } from '../client/log.js';
import { reconcile } from '../client/reconciler.js';
import type { Services } from '../client/services.js';
import { TASK_QUEUE } from '../schemas/run.js';
import type { TemporalConnection } from './connection.js';
import { repeat } from './repeat.js';
import { startSweeping } from './sweeper.js';

const RECONCILE_MS = 3000;
/** How long a call that has been aborted may take to end. */
const ABORT_MS = 3000;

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
  graceMs = 2000,
): Promise<RunningWorker> {
  const activities = createActivities(services);
  const worker = await Worker.create({
    connection,
    namespace,
    taskQueue: TASK_QUEUE,
    workflowBundle: { codePath: fileURLToPath(BUNDLE) },
    activities,
    dataConverter: services.dataConverter,
    ...WORKER_TUNING,
    shutdownGraceTime: graceMs,
    shutdownForceTime: graceMs + ABORT_MS,
  });
  const running = worker.run();
  const failed = running.then(() => new Promise<never>(() => {}));
  failed.catch(() => {});
  const stopSweeping = startSweeping(services);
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
    },
  };
}
