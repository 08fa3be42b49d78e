import { readFile } from 'node:fs/promises';
import { Worker, type WorkerOptions } from '@temporalio/worker';
import { ThreadedVMWorkflowCreator, WorkerThreadClient } from '@temporalio/worker/lib/workflow/threaded-vm';
import type { WorkflowBundleWithSourceMapAndFilename } from '@temporalio/worker/lib/workflow/workflow-worker-thread/input';
import { takeThread } from './early-thread.js';

const LONGEST_SILENCE_MS = 120_000;
const SOURCE_MAP = '//# sourceMappingURL=data:';

const TUNING = {
  maxCachedWorkflows: 200,
  maxConcurrentActivityTaskExecutions: 2000,
  // Calls that the server hands straight back, sparing them its queue. This covers all that one task can make.
  maxEagerActivityReservationsPerWorkflowTask: 100,
  // A dead worker's runs move to another after this long.
  stickyQueueScheduleToStartTimeout: '1s',
  // An activity learns that it is cancelled from the reply to a heartbeat.
  maxHeartbeatThrottleInterval: '500ms',
  defaultHeartbeatThrottleInterval: '500ms',
} as const;

/**
 * Ends a thread that has hung, which fails the worker. The SDK's own guard starts a thread for every call into the
 * sandbox, trips after 5 s on an overloaded machine, and then aborts the process on Node 20.
 */
class WatchedThread extends WorkerThreadClient {
  override send(...input: Parameters<WorkerThreadClient['send']>) {
    const watch = setTimeout(() => void this.workerThread.terminate(), LONGEST_SILENCE_MS);
    return super.send(...input).finally(() => clearTimeout(watch));
  }
}

/** Temporal's worker with Fermata's settings. The benchmark runs its hand-written workflow on it too. */
export class TunedWorker extends Worker {
  static override create(options: WorkerOptions): Promise<Worker> {
    return super.create({ ...TUNING, ...options });
  }

  /** The SDK would also compile and run the bundle in this thread, for the sake of debuggers. */
  protected static override async getOrCreateBundle(...given: Parameters<typeof Worker.getOrCreateBundle>) {
    const [{ workflowBundle }] = given;
    if (!workflowBundle || !('codePath' in workflowBundle)) return super.getOrCreateBundle(...given);
    const whole = await readFile(workflowBundle.codePath, 'utf8');
    const at = whole.lastIndexOf(SOURCE_MAP);
    const json = Buffer.from(whole.slice(whole.indexOf(',', at) + 1), 'base64').toString();
    const sourceMap = JSON.parse(json) as WorkflowBundleWithSourceMapAndFilename['sourceMap'];
    return { code: whole.slice(0, at), sourceMap, filename: workflowBundle.codePath };
  }

  protected static override async createWorkflowCreator(
    ...[workflowBundle, { activities }, logger]: Parameters<typeof Worker.createWorkflowCreator>
  ) {
    const thread = new WatchedThread(takeThread(), logger);
    await thread.send({
      type: 'init',
      workflowBundle,
      isolateExecutionTimeoutMs: undefined as never,
      reuseV8Context: true,
      registeredActivityNames: new Set(activities.keys()),
      hasPatchActivationCallback: false,
    });
    return new ThreadedVMWorkflowCreator([thread]);
  }
}
