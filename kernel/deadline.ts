import type { Host, Timer } from './host.js';

/** Runs `work` beside a timer that sets `subject.timedOut`. The work is expected to notice, and is always awaited. */
export async function withDeadline<T>(
  host: Host,
  subject: { timedOut?: true },
  timer: Timer,
  work: () => Promise<T>,
): Promise<T> {
  let done = false;
  const watch = async () => {
    await host.until(() => done, timer);
    if (!done) subject.timedOut = true;
  };
  void watch();
  try {
    return await work();
  } finally {
    done = true;
  }
}
