const POLL_MS = 200;

/** Wakes the readers of a run: at once for this process's writes, and by polling for those of others. */
export class Changes {
  private readonly readers = new Map<string, Set<() => void>>();

  announce(runIds: string[]): void {
    for (const runId of runIds) for (const wake of this.readers.get(runId) ?? []) wake();
  }

  /** Yields the time at once, and then whenever the run may have changed, until `signal` aborts. */
  async *watch(runId: string, signal?: AbortSignal): AsyncGenerator<number> {
    let wake = () => {};
    const reader = () => wake();
    const readers = this.readers.get(runId) ?? new Set();
    this.readers.set(runId, readers.add(reader));
    signal?.addEventListener('abort', reader);
    try {
      while (!signal?.aborted) {
        // Made before the reader looks, so that a change while it looks is not missed.
        const changed = new Promise<void>((resolve) => (wake = resolve));
        yield Date.now();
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
