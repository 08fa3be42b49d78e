import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  getExternalWorkflowHandle,
  isCancellation,
  ParentClosePolicy,
  scheduleActivity,
  startChild,
  uuid4,
} from '@temporalio/workflow';
import type { Host, HostCallOptions, Timer } from '../kernel/host.js';
import { CANCELLED } from '../kernel/outcome.js';
import { follows } from '../kernel/rules.js';
import type { RunState } from '../kernel/state.js';
import type { CallEnvelope, CallName, CallResult, ReplyOf } from '../schemas/calls.js';
import { CANNOT_RETRIEVE, shortLabel, temporalName } from '../schemas/ceilings.js';
import type { Downtime } from '../schemas/downtime.js';
import { pack } from '../schemas/packed.js';
import { RUN_ENDED, RUN_TYPE_PREFIX, type RunArguments, type RunStart } from '../schemas/run.js';
import type { StopSignal } from '../schemas/signals.js';
import { taskTimeoutMs } from '../schemas/task-timeout.js';
import { bookkeep, callOptions } from './activities.js';
import { Draining } from './draining.js';
import { QuickCalls } from './quick-calls.js';
import { QuickReads } from './quick-reads.js';
import { Recorder } from './recorder.js';
import { Timers } from './timers.js';
import { Turnstile } from './turnstile.js';
import { searchAttributesOf } from './visibility.js';
import { Waiters } from './waiters.js';
import { Yielding } from './yielding.js';

const MOST_OWN_TIMERS = 200;
const UNBEGUN_PAUSE_MS = 1000;

/** The kernel's host inside one execution of a Temporal workflow. */
export class TemporalHost implements Host {
  readonly waiters = new Waiters();
  readonly draining: Draining;
  readonly recorder: Recorder;
  private readonly yielding = new Yielding();
  private readonly quickReads: QuickReads;
  private readonly quickCalls?: QuickCalls;
  private readonly timers: Timers;
  private readonly turnstile?: Turnstile;
  /** The steps whose deadlines pass together share one activity. */
  private downtimeAsked?: { sinceMs: number; spans: Promise<Downtime[]> };
  /** Set once an activity has found that the run has ended without this execution. */
  disowned?: ApplicationFailure;

  constructor(
    private readonly state: RunState,
    extraWork: number,
  ) {
    this.draining = new Draining(this.yielding, state.start.limits, extraWork);
    this.recorder = new Recorder(state, this.draining, this.yielding);
    this.quickReads = new QuickReads(this.draining, this.waiters);
    const isBounded = follows(state, 'loadIsBounded');
    const isBarred = () => this.yielding.isOwed || this.draining.hasBegun;
    this.timers = new Timers(this.waiters, isBounded ? MOST_OWN_TIMERS : Infinity, this.observe);
    if (follows(state, 'repeatableCallsAreQuick'))
      this.quickCalls = new QuickCalls(this.draining, this.waiters, this.yielding);
    if (isBounded) this.turnstile = new Turnstile(this.waiters, state.start.limits.max_active_calls, isBarred);
  }

  get shouldRecord(): boolean {
    return this.recorder.isDue && !this.quickReads.isReading && !this.quickCalls?.isBusy;
  }

  record(): void {
    this.recorder.record().catch((error: unknown) => {
      if (!this.isDisownedBy(error)) throw error;
    });
  }

  private isDisownedBy(error: unknown): boolean {
    const cause = error instanceof ActivityFailure ? error.cause : undefined;
    if (cause instanceof ApplicationFailure && cause.type === RUN_ENDED) this.disowned = cause;
    return this.disowned !== undefined;
  }

  now = () => Date.now();

  observe = () => this.quickCalls?.observe();

  randomHex = () => uuid4().replaceAll('-', '');

  spend(work: number): void {
    this.yielding.work += work;
  }

  pause(depth?: number): Promise<void> {
    return this.turnstile?.pass(depth) ?? this.pauseUnbounded();
  }

  private async pauseUnbounded(): Promise<void> {
    if (this.yielding.isOwed) await this.waiters.until(() => !this.yielding.isOwed);
    if (this.draining.hasBegun) await new Promise<never>(() => {});
  }

  until(isReady: () => boolean, timer?: Timer): Promise<void> {
    if (isReady() || (timer && timer.atMs <= this.now())) return Promise.resolve();
    // A replay depends on the order in which steps wake, and so on the number of promises between.
    return timer ? this.timers.until(isReady, timer) : (async () => this.waiters.until(isReady))();
  }

  downtimeSince(sinceMs: number): Promise<Downtime[]> {
    const ask = async (): Promise<Downtime[]> => {
      await this.waiters.until(() => true);
      this.downtimeAsked = undefined;
      return bookkeep<Downtime[]>('downtime', asked.sinceMs);
    };
    const asked = (this.downtimeAsked ??= { sinceMs, spans: this.draining.track(ask()) });
    asked.sinceMs = Math.min(asked.sinceMs, sinceMs);
    return asked.spans;
  }

  call<N extends CallName>(
    name: N,
    envelope: CallEnvelope<N>,
    options: HostCallOptions,
  ): Promise<CallResult<ReplyOf<N>>> {
    if (!this.turnstile) return this.send(name, envelope, options);
    return this.turnstile.carry(name, () => this.send(name, envelope, options));
  }

  private async send<N extends CallName>(
    name: N,
    envelope: CallEnvelope<N>,
    options: HostCallOptions,
  ): Promise<CallResult<ReplyOf<N>>> {
    if (this.quickCalls) {
      if (!options.isRead && !options.mayRepeat) return this.callActivity(name, envelope, options);
      const call = await this.quickCalls.make(envelope, !options.isRead);
      return 'result' in call ? call.result : this.callActivity(name, { ...envelope, ticket: call.ticket }, options);
    }
    if (!options.isRead || !(await this.quickReads.areAllowed())) return this.callActivity(name, envelope, options);
    const read = await this.quickReads.begin(envelope);
    this.quickReads.end(read);
    if (!('result' in read)) return this.callActivity(name, { ...envelope, ticket: read.ticket }, options);
    return read.result;
  }

  private async callActivity<N extends CallName>(
    name: N,
    envelope: CallEnvelope<N>,
    options: HostCallOptions,
  ): Promise<CallResult<ReplyOf<N>>> {
    this.quickReads.startOver();
    if (this.turnstile) this.yielding.noteCall();
    const events = this.recorder.take();
    const scope = new CancellationScope();
    let hasEnded = false;
    const isToldOfCancel = follows(this.state, 'cancelsAreAnnounced') || undefined;
    void this.waiters
      .until(() => hasEnded || options.isCancelled())
      .then(() => {
        scope.cancel();
        if (!hasEnded && isToldOfCancel) this.recorder.announceCancel(envelope.callId);
      });
    try {
      const atMostOnce = options.atMostOnce || undefined;
      const args = [{ ...envelope, events: events.length > 0 ? pack(events) : undefined, isToldOfCancel, atMostOnce }];
      const { max_silence_ms: silenceMs } = this.state.start.limits;
      const activity = () =>
        scheduleActivity<CallResult<ReplyOf<N>>>(
          name,
          args,
          callOptions(envelope.step.stepId, options.atMostOnce, silenceMs),
        );
      return await this.draining.track(scope.run(activity));
    } catch (error) {
      if (!(error instanceof ActivityFailure) && !isCancellation(error)) throw error;
      this.recorder.putBack(events);
      if (this.isDisownedBy(error)) return new Promise<never>(() => {});
      if (options.isCancelled()) return { ok: false, failure: { code: CANCELLED, message: 'the call was cancelled' } };
      if (follows(this.state, 'downtimeIsNotCounted') && hasNotBegun(error)) {
        await this.until(options.isCancelled, { atMs: this.now() + UNBEGUN_PAUSE_MS, label: envelope.step.stepId });
        return await this.callActivity(name, envelope, options);
      }
      const message = 'the worker was lost during the call, and on_interrupt is fail';
      return { ok: false, failure: { code: 'INTERRUPTED', message, uncertain: true, final: true } };
    } finally {
      hasEnded = true;
    }
  }

  async startChild(start: RunStart, label: string): Promise<void> {
    if (this.turnstile) this.yielding.noteCall();
    const args: [RunArguments] = [{ kind: 'start', start }];
    const starting = startChild(RUN_TYPE_PREFIX + temporalName(start.run.workflow), {
      workflowId: start.run.runId,
      args,
      // It outlives an execution that continues as new. The reconciler stops the children of a terminated run.
      parentClosePolicy: ParentClosePolicy.ABANDON,
      workflowTaskTimeout: taskTimeoutMs(args[0]),
      typedSearchAttributes: searchAttributesOf(start),
      staticSummary: shortLabel(label),
    });
    await this.draining.track(starting);
  }

  async stopChild(runId: string, request: StopSignal): Promise<void> {
    // It fails only for a child that has just ended.
    await this.draining.track(getExternalWorkflowHandle(runId).signal('stop', request)).catch(ignore);
  }
}

/** Its argument could not be fetched from the blobs, so even a call that is made at most once can be made again. */
const hasNotBegun = (error: unknown): boolean =>
  error instanceof Error && (error.message.startsWith(CANNOT_RETRIEVE) || hasNotBegun(error.cause));

function ignore(): void {}
