const POLL_MS = 200;

/** Wakes the readers of a run: at once for this process's writes, and by polling for those of others. */
export class Changes {
  private readonly readers = new Map<string, Set<() => void>>();

  announce(runIds: string[]): void {
    for (const runId of runIds) for (const wake of this.readers.get(runId) ?? []) wake();
  }

  /** Looks at once, and then whenever the run may have changed, until `signal` aborts. */
  async *watch<T>(runId: string, look: () => Promise<T>, signal?: AbortSignal): AsyncGenerator<T> {
    let wake = () => {};
    const reader = () => wake();
    const readers = this.readers.get(runId) ?? new Set();
    this.readers.set(runId, readers.add(reader));
    signal?.addEventListener('abort', reader);
    try {
      while (!signal?.aborted) {
        // Made before the reader looks, so that a change while it looks is not missed.
        const changed = new Promise<void>((resolve) => (wake = resolve));
        yield await look();
        const poll = setTimeout(reader, POLL_MS);
        await changed;
        clearTimeout(poll);
      }
    } finally {
      signal?.removeEventListener('abort', reader);
      readers.delete(reader);
      if (readers.size === 0) this.readers.delete(runId);
    }
  }
}
