import { condition } from '@temporalio/workflow';

interface Waiter {
  isReady: () => boolean;
  wake: () => void;
}

/** The steps that are blocked. Waking them from one place is what tells when all of them are at rest. */
export class Waiters {
  private readonly blocked = new Set<Waiter>();

  until(isReady: () => boolean): Promise<void> {
    return new Promise((wake) => this.blocked.add({ isReady, wake }));
  }

  /** Wakes waiters as they become ready, and returns once `holds` does while no step can move. */
  async runUntilAtRest(holds: () => boolean): Promise<void> {
    for (;;) {
      await condition(() => holds() || this.ready().length > 0);
      await stillness();
      const ready = this.ready();
      if (ready.length === 0 && holds()) return;
      for (const waiter of ready) {
        this.blocked.delete(waiter);
        waiter.wake();
      }
    }
  }

  private ready(): Waiter[] {
    return [...this.blocked].filter(({ isReady }) => isReady());
  }
}

/**
 * The SDK tests a condition when it is made and as each job arrives, while steps may still be moving. One made after
 * an `await` is next tested only when every promise has gone as far as it can.
 */
function stillness(): Promise<void> {
  let tests = 0;
  return condition(() => ++tests > 1);
}
