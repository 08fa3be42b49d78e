// A call that may be repeated can be a local activity, which costs a fraction of an ordinary one, and the calls that a run
// makes at the same moment share one. But a local activity runs before its workflow task is recorded, and holds it open:
//
// - After a crash the whole task runs again. A write is quick only if it would then be the very same request, so not
//   after anything in this task that a second time round could see differently.
// - Signals, events and the task's other commands wait. So a task that has commands makes no quick calls, and one that
//   has made them for a while is ended.
import { workflowInfo } from '@temporalio/workflow';
import type { CallOrigin, QuickBatch, QuickRead } from '../schemas/calls.js';
import { tryLocally } from './activities.js';
import type { Draining } from './draining.js';
import type { Waiters } from './waiters.js';
import type { Yielding } from './yielding.js';

/** Each result may take 16 KiB of a task's 4 MB. */
const BATCHES_PER_TASK = 50;
const CALLING_MS_PER_TASK = 1000;
/** No worker has a call under this ticket, so the ordinary activity knows that the call may have been made. */
const LOST: QuickRead = { ticket: 'lost' };

interface Gathered {
  envelope: CallOrigin;
  writes: boolean;
  settle: (call: QuickRead) => void;
}

export class QuickCalls {
  isBusy = false;
  private gathered: Gathered[] = [];
  private task = { historyLength: 0, batches: 0, callingMs: 0, hasObserved: false };

  constructor(
    private readonly draining: Draining,
    private readonly waiters: Waiters,
    private readonly yielding: Yielding,
  ) {}

  /** Without a result, an ordinary activity has to make the call, or take it over by its ticket. */
  make(envelope: CallOrigin, writes: boolean): Promise<QuickRead> {
    const made = new Promise<QuickRead>((settle) => this.gathered.push({ envelope, writes, settle }));
    if (!this.isBusy) void this.draining.track(this.serve());
    return made;
  }

  /** The run has gone by the time, a timer or a reply that Temporal has not recorded yet. */
  observe(): void {
    this.thisTask().hasObserved = true;
  }

  private async serve(): Promise<void> {
    this.isBusy = true;
    while (this.gathered.length > 0) {
      // Lets the other steps come to rest, and bring their calls.
      await this.waiters.until(() => true);
      const { hasObserved } = this.thisTask();
      const { hasCommands } = this.yielding;
      const batch = this.gathered.splice(0);
      if (hasCommands || (hasObserved && batch.some(({ writes }) => writes)))
        for (const { settle } of batch) settle({});
      else await this.send(batch);
    }
    this.isBusy = false;
  }

  private async send(batch: Gathered[]): Promise<void> {
    const [{ envelope: first }] = batch as [Gathered];
    const request: QuickBatch = { run: first.run, calls: batch.map(({ envelope: { run: _, ...call } }) => call) };
    const summary = batch.length > 1 ? `${first.step.declaredId} and ${batch.length - 1} more` : first.step.stepId;
    const calls = await tryLocally<QuickRead[]>('quickCalls', request, summary).catch(() => []);

    const task = this.thisTask();
    let longestMs = 0;
    for (const [index, { writes, settle }] of batch.entries()) {
      const call = calls[index] ?? LOST;
      if ('result' in call) longestMs = Math.max(longestMs, call.toMs - call.fromMs);
      // Only a write that succeeded is sure to get the same reply again.
      if ('result' in call && !(writes && call.result.ok)) task.hasObserved = true;
      settle(call);
    }
    task.callingMs += longestMs;
    if (++task.batches >= BATCHES_PER_TASK || task.callingMs >= CALLING_MS_PER_TASK) this.yielding.endTask();
  }

  private thisTask() {
    const { historyLength } = workflowInfo();
    if (historyLength !== this.task.historyLength)
      this.task = { historyLength, batches: 0, callingMs: 0, hasObserved: false };
    return this.task;
  }
}
