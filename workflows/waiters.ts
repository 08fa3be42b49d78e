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
      // A condition is first tested at once, while steps may still be moving; after that, only between their turns.
      let isFirstTest = true;
      await condition(() => {
        if (isFirstTest) return (isFirstTest = false);
        return this.ready().length > 0 || holds();
      });
      const ready = this.ready();
      if (ready.length === 0) return;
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
