import { Worker as Thread } from 'node:worker_threads';
import { Worker, type WorkerOptions } from '@temporalio/worker';
import { ThreadedVMWorkflowCreator, WorkerThreadClient } from '@temporalio/worker/lib/workflow/threaded-vm';
import { compiled } from './compiled.js';

/** The SDK's 5 s can pass on an overloaded machine, and on Node 20 cutting workflow code off aborts the process. */
const LONGEST_ACTIVATION_MS = 60_000;

const TUNING = {
  maxCachedWorkflows: 200,
  maxConcurrentActivityTaskExecutions: 1000,
  // A dead worker's runs move to another after this long.
  stickyQueueScheduleToStartTimeout: '1s',
  // An activity learns that it is cancelled from the reply to a heartbeat.
  maxHeartbeatThrottleInterval: '500ms',
  defaultHeartbeatThrottleInterval: '500ms',
} as const;

/** Temporal's worker with Fermata's settings. The benchmark runs its hand-written workflow on it too. */
export class TunedWorker extends Worker {
  static override create(options: WorkerOptions): Promise<Worker> {
    return super.create({ ...TUNING, ...options });
  }

  protected static override async createWorkflowCreator(
    ...[workflowBundle, { activities }, logger]: Parameters<typeof Worker.createWorkflowCreator>
  ) {
    const thread = new WorkerThreadClient(new Thread(compiled('workers/workflow-thread.js')), logger);
    await thread.send({
      type: 'init',
      workflowBundle,
      isolateExecutionTimeoutMs: LONGEST_ACTIVATION_MS,
      reuseV8Context: true,
      registeredActivityNames: new Set(activities.keys()),
      hasPatchActivationCallback: false,
    });
    return new ThreadedVMWorkflowCreator([thread]);
  }
}
