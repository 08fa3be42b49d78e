import { Refusal } from '../schemas/refusal.js';
import { type Entry, toEntry, type World, worldColumn } from './catalog-entry.js';
import type { Db } from './database.js';

/**
 * Each of two concurrent saves is reviewed without the other, so together they could close a cycle. To be called in
 * the transaction that has saved the entries. One world is enough, since the commons never calls a private workflow.
 */
export async function refuseCycles(db: Db, { scope, owner }: World, saved: Entry[]): Promise<void> {
  if (saved.every(({ calls }) => calls.length === 0)) return;
  const rows = await db
    .selectFrom('workflows')
    .selectAll()
    .where((row) => row.and({ scope, world: worldColumn(owner) }))
    .execute();
  const callsByName = new Map(rows.map(toEntry).map(({ name, calls }) => [name, calls]));
  for (const { name } of saved) {
    const cycle = cycleThrough(name, callsByName)?.join(' -> ');
    if (cycle === undefined) continue;
    const message = `With a workflow that has been saved meanwhile, '${name}' would call itself: ${cycle}. Remove one of these calls.`;
    throw new Refusal('conflict', 'WORKFLOW_CYCLE', message);
  }
}

function cycleThrough(start: string, callsByName: Map<string, string[]>): string[] | undefined {
  const routes = new Map([[start, [start]]]);
  for (const [name, route] of routes) {
    for (const called of callsByName.get(name) ?? []) {
      if (called === start && name !== start) return [...route, start];
      if (!routes.has(called)) routes.set(called, [...route, called]);
    }
  }
  return undefined;
}
