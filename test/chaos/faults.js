import { join } from 'node:path';
import Database from 'libsql';

/** Longer than Temporal waits for a heartbeat. */
const SHORTEST_FREEZE_MS = 9000;

/** Each kind of fault, as a function from a random number to its `begin`, its `end` and how long it lasts. */
export function faultsOf({ dir, cluster, shop, model, postgres, outageMs }) {
  const { workers, gateways, temporal } = cluster;
  const oneOf = (parts, which) => parts[which % parts.length];
  const killing = (part, lastsMs = 0) => ({ begin: () => part.kill(), end: () => part.start(), lastsMs });
  const stopping = (server) => ({ begin: server.stop, end: server.start, lastsMs: outageMs });
  const everyProcess = (act) => () => [...workers, ...gateways].forEach(act);

  /** SQLite has no server to stop, so it is kept locked. */
  function locking() {
    const database = new Database(join(dir, 'data', 'fermata.db'));
    return {
      begin: () => database.exec('pragma busy_timeout = 30000; begin immediate'),
      end() {
        database.exec('rollback');
        database.close();
      },
      lastsMs: outageMs,
    };
  }

  return {
    worker: (which) => killing(oneOf(workers, which)),
    gateway: (which) => killing(oneOf(gateways, which)),
    temporal: () => killing(temporal),
    callee: () => stopping(shop),
    model: () => stopping(model),
    store: () => (postgres ? killing(postgres, outageMs) : locking()),
    freeze(which) {
      const { freeze, thaw } = oneOf(workers, which);
      return { begin: freeze, end: thaw, lastsMs: Math.max(outageMs, SHORTEST_FREEZE_MS) };
    },
    disk: () => ({
      begin: everyProcess((part) => part.fillDisk()),
      end: everyProcess((part) => part.freeDisk()),
      lastsMs: outageMs,
    }),
  };
}
