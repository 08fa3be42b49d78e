import {
  ActivityFailure,
  CancellationScope,
  getExternalWorkflowHandle,
  isCancellation,
  ParentClosePolicy,
  scheduleActivity,
  sleep,
  startChild,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import type { Host, HostCallOptions, Timer } from '../kernel/host.js';
import { CANCELLED } from '../kernel/outcome.js';
import type { RunState } from '../kernel/state.js';
import type { CallEnvelope, CallName, CallResult, ReplyOf } from '../schemas/calls.js';
import type { NewEvent } from '../schemas/events.js';
import { pack } from '../schemas/packed.js';
import { RUN_TYPE_PREFIX, type RunArguments, type RunStart } from '../schemas/run.js';
import type { StopBody } from '../schemas/signals.js';
import { taskTimeoutMs } from '../schemas/task-timeout.js';
import { bookkeep, callOptions, quickRead } from './activities.js';
import { searchAttributesOf } from './visibility.js';
import { Waiters } from './waiters.js';

// All runs share one thread, and a workflow task must end within seconds.
const WORK_PER_TASK = 5_000;
// A replay repeats all the work of an execution within one task.
const WORK_PER_EXECUTION = 20_000;
// Quick reads keep a workflow task open, and with it the run's signals and events.
const READS_PER_TASK = 50;
const READING_MS_PER_TASK = 1500;
const LARGEST_HISTORY_BYTES = 8 * 1024 * 1024;

/** The kernel's host inside one execution of a Temporal workflow. */
export class TemporalHost implements Host {
  readonly waiters = new Waiters();
  /** Commands whose results would not survive continuing as new. */
  private inFlight = 0;
  private recording = false;
  private work = 0;
  private workAtLastYield = 0;
  /** The quick reads since the last ordinary activity. */
  private reads: { fromMs: number; toMs: number }[] = [];
  private isReading = false;

  constructor(
    private readonly state: RunState,
    /** A large state makes each continuation costly, so it buys a longer execution. */
    private readonly extraWork: number,
  ) {}

  now = () => Date.now();

  randomHex = () => uuid4().replaceAll('-', '');

  spend(work: number): void {
    this.work += work;
  }

  async pause(): Promise<void> {
    if (this.owesYield) await this.waiters.until(() => !this.owesYield);
    if (this.isDraining) await new Promise<never>(() => {});
  }

  async until(isReady: () => boolean, timer?: Timer): Promise<void> {
    if (isReady() || (timer && timer.atMs <= this.now())) return;
    if (!timer) return this.waiters.until(isReady);

    let isDue = false;
    const scope = new CancellationScope();
    const sleeping = scope.run(() => sleep(timer.atMs - this.now(), { summary: timer.label }));
    sleeping.then(() => (isDue = true), ignore);
    await this.waiters.until(() => isDue || isReady());
    scope.cancel();
  }

  async call<N extends CallName>(
    name: N,
    envelope: CallEnvelope<N>,
    options: HostCallOptions,
  ): Promise<CallResult<ReplyOf<N>>> {
    if (!options.isRead || !(await this.mayReadQuickly())) return this.callActivity(name, envelope, options);
    this.isReading = true;
    const read = await this.track(quickRead(envelope));
    this.isReading = false;
    if (!('result' in read)) return this.callActivity(name, { ...envelope, ticket: read.ticket }, options);
    this.reads.push({ fromMs: read.fromMs, toMs: read.toMs });
    return read.result;
  }

  /** Only a lone read, since the run's other commands would have to wait for it. */
  private async mayReadQuickly(): Promise<boolean> {
    const readingMs = (this.reads.at(-1)?.toMs ?? 0) - (this.reads[0]?.fromMs ?? 0);
    if (!this.isIdle || this.reads.length >= READS_PER_TASK || readingMs >= READING_MS_PER_TASK) return false;
    // Lets the other steps come to rest, to see whether any of them calls too.
    await this.track(this.waiters.until(() => true));
    return this.isIdle;
  }

  private async callActivity<N extends CallName>(
    name: N,
    envelope: CallEnvelope<N>,
    options: HostCallOptions,
  ): Promise<CallResult<ReplyOf<N>>> {
    this.reads = [];
    const events = this.state.outbox.splice(0);
    const scope = new CancellationScope();
    let hasEnded = false;
    void this.waiters.until(() => hasEnded || options.isCancelled()).then(() => scope.cancel());
    try {
      const args = [{ ...envelope, events: events.length > 0 ? pack(events) : undefined }];
      const activity = () =>
        scheduleActivity<CallResult<ReplyOf<N>>>(name, args, callOptions(envelope.step.stepId, options.atMostOnce));
      return await this.track(scope.run(activity));
    } catch (error) {
      if (!(error instanceof ActivityFailure) && !isCancellation(error)) throw error;
      this.requeue(events);
      if (options.isCancelled()) return { ok: false, failure: { code: CANCELLED, message: 'the call was cancelled' } };
      const message = 'the worker was lost during the call, and on_interrupt is fail';
      return { ok: false, failure: { code: 'INTERRUPTED', message, uncertain: true, final: true } };
    } finally {
      hasEnded = true;
    }
  }

  async startChild(start: RunStart, label: string): Promise<void> {
    const args: [RunArguments] = [{ kind: 'start', start }];
    const starting = startChild(RUN_TYPE_PREFIX + start.run.workflow, {
      workflowId: start.run.runId,
      args,
      // It outlives an execution that continues as new. The reconciler stops the children of a terminated run.
      parentClosePolicy: ParentClosePolicy.ABANDON,
      workflowTaskTimeout: taskTimeoutMs(args[0]),
      typedSearchAttributes: searchAttributesOf(start),
      staticSummary: label,
    });
    await this.track(starting);
  }

  async stopChild(runId: string, request: StopBody): Promise<void> {
    // It fails only for a child that has just ended.
    await this.track(getExternalWorkflowHandle(runId).signal('stop', request)).catch(ignore);
  }

  /** Events that no call has taken along, or a long computation, need an activity of their own. */
  get shouldRecord(): boolean {
    return !this.recording && !this.isReading && (this.state.outbox.length > 0 || this.owesYield);
  }

  async record(): Promise<void> {
    const { work } = this;
    this.recording = true;
    await this.track(
      bookkeep('record', { runId: this.state.start.run.runId, events: pack(this.state.outbox.splice(0)) }),
    );
    this.recording = false;
    this.workAtLastYield = work;
  }

  get isIdle(): boolean {
    return this.inFlight === 0;
  }

  /** Nothing more is admitted; once idle, the run continues as new. */
  get isDraining(): boolean {
    const { historyLength, historySize, continueAsNewSuggested } = workflowInfo();
    const isLong = historyLength > this.state.start.limits.max_history_events || historySize > LARGEST_HISTORY_BYTES;
    // An execution that has done nothing yet would only be followed by another like it.
    return this.work > 0 && (isLong || continueAsNewSuggested || this.work > WORK_PER_EXECUTION + this.extraWork);
  }

  private get owesYield(): boolean {
    return this.work - this.workAtLastYield > WORK_PER_TASK;
  }

  private async track<T>(command: Promise<T>): Promise<T> {
    this.inFlight += 1;
    try {
      return await command;
    } finally {
      this.inFlight -= 1;
      this.spend(1);
    }
  }

  /** The activity may never have started. If it did, the store drops the repeats. */
  private requeue(events: NewEvent[]): void {
    this.state.outbox = [...events, ...this.state.outbox];
  }
}

function ignore(): void {}
