// What runs of the first edition have in place of quick-calls.ts: only a few lone reads in a row are local activities.
import type { CallOrigin, QuickRead } from '../schemas/calls.js';
import { tryLocally } from './activities.js';
import type { Draining } from './draining.js';
import type { Waiters } from './waiters.js';

const READS_PER_TASK = 50;
const READING_MS_PER_TASK = 1500;

export class QuickReads {
  isReading = false;
  /** Those since the last ordinary activity. */
  private reads: { fromMs: number; toMs: number }[] = [];

  constructor(
    private readonly draining: Draining,
    private readonly waiters: Waiters,
  ) {}

  /** Only a lone read, since the run's other commands would have to wait for it. */
  async areAllowed(): Promise<boolean> {
    const { draining, reads } = this;
    const readingMs = (reads.at(-1)?.toMs ?? 0) - (reads[0]?.fromMs ?? 0);
    if (!draining.isIdle || reads.length >= READS_PER_TASK || readingMs >= READING_MS_PER_TASK) return false;
    // Lets the other steps come to rest, to see whether any of them calls too.
    await draining.track(this.waiters.until(() => true));
    return draining.isIdle;
  }

  /** Whatever goes wrong here, an ordinary activity makes the read after all. */
  begin(envelope: CallOrigin): Promise<QuickRead> {
    this.isReading = true;
    return this.draining.track(tryLocally<QuickRead>('quickRead', envelope, envelope.step.stepId).catch(() => ({})));
  }

  end(read: QuickRead): void {
    this.isReading = false;
    if ('result' in read) this.reads.push({ fromMs: read.fromMs, toMs: read.toMs });
  }

  /** An ordinary activity ends the workflow task. */
  startOver(): void {
    this.reads = [];
  }
}
