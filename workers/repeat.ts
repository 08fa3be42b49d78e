import { setTimeout as sleep } from 'node:timers/promises';

/** Runs `pass` again and again, never two at once. The returned function stops that, and awaits a pass under way. */
export function repeat(
  pauseMs: number,
  pass: () => Promise<void>,
  onError: (error: unknown) => void,
): () => Promise<void> {
  const stopping = new AbortController();
  const pause = () => sleep(pauseMs, true, { signal: stopping.signal }).catch(() => false);
  const done = (async () => {
    while (await pause()) await pass().catch(onError);
  })();
  return () => {
    stopping.abort();
    return done;
  };
}
