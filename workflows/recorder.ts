// Until it ends, a run's events reach the store only in ordinary activities, since a local one could record what then never happens.
// They ride on the next call where there is one, and otherwise get an activity of their own.
import type { RunState } from '../kernel/state.js';
import type { NewEvent } from '../schemas/events.js';
import { pack } from '../schemas/packed.js';
import { bookkeep } from './activities.js';
import type { Draining } from './draining.js';
import type { Yielding } from './yielding.js';

export class Recorder {
  hasSent = false;
  private isRecording = false;
  private readonly cancelled: string[] = [];

  constructor(
    private readonly state: RunState,
    private readonly draining: Draining,
    private readonly yielding: Yielding,
  ) {}

  /** A long computation needs an activity too, even with nothing to record. */
  get isDue(): boolean {
    return !this.isRecording && (this.state.outbox.length + this.cancelled.length > 0 || this.yielding.isOwed);
  }

  async record(): Promise<void> {
    const { work } = this.yielding;
    const cancelled = this.cancelled.length > 0 ? this.cancelled.splice(0) : undefined;
    this.isRecording = true;
    await this.draining.track(
      bookkeep('record', { runId: this.state.start.run.runId, events: pack(this.take()), cancelled }),
    );
    this.isRecording = false;
    this.yielding.yieldedAt(work);
  }

  /** Temporal tells a call that it is cancelled only in reply to a heartbeat, and this brings that heartbeat forward. */
  announceCancel(callId: string): void {
    this.cancelled.push(callId);
  }

  take(): NewEvent[] {
    this.hasSent = true;
    return this.state.outbox.splice(0);
  }

  /** The activity that took them may never have started. If it did, the store drops the repeats. */
  putBack(events: NewEvent[]): void {
    this.state.outbox = [...events, ...this.state.outbox];
  }
}
