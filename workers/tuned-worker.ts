import { Worker as Thread } from 'node:worker_threads';
import { Worker, type WorkerOptions } from '@temporalio/worker';
import { ThreadedVMWorkflowCreator, WorkerThreadClient } from '@temporalio/worker/lib/workflow/threaded-vm';
import { compiled } from './compiled.js';

const LONGEST_SILENCE_MS = 120_000;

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

const startThread = () =>
  new Thread(compiled('workers/workflow-thread.js'), {
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: 16 },
  });

let earlyThread: Thread | undefined;

/** The workflows' thread takes half a second to load the SDK, which it can do while this one loads the rest. */
export function startThreadEarly(): void {
  earlyThread ??= startThread().on('error', () => (earlyThread = undefined));
  earlyThread.unref();
}

function takeThread(): Thread {
  const thread = earlyThread ?? startThread();
  earlyThread = undefined;
  thread.ref();
  return thread;
}

/** Temporal's worker with Fermata's settings. The benchmark runs its hand-written workflow on it too. */
export class TunedWorker extends Worker {
  static override create(options: WorkerOptions): Promise<Worker> {
    return super.create({ ...TUNING, ...options });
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
