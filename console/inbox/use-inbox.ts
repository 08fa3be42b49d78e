import { useRunList } from '../runs/run-table.js';

/** A root run shows its descendants' waits too, so the waiting roots hold every wait once. */
export function useInbox() {
  const query = useRunList({ status: 'waiting', limit: 100 });
  const runs = query.data?.pages.flatMap(({ items }) => items) ?? [];
  const waits = runs.flatMap((run) => run.pending.map((wait) => ({ run, wait })));
  return {
    query,
    questions: waits.filter(({ wait }) => wait.kind !== 'wait_signal'),
    signals: waits.filter(({ wait }) => wait.kind === 'wait_signal'),
  };
}
