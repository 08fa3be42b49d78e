import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import fc from 'fast-check';
import { startCluster } from '../support/cluster.js';
import { audit, NOTES, STEPS } from './audit.js';
import { placeOrder } from './customer.js';
import { faultsOf } from './faults.js';
import { openModel } from './model.js';
import { openShop } from './shop.js';

const ACCOUNTS = 4;
const MS_PER_ROUND_AT_MOST = 60_000;
/** Each round has these in turn, by name and version. */
const WORKFLOWS = [
  ['order', 1],
  ['order', 2],
  ['sync', 2],
  ['brief', 2],
  ['agent', 1],
  ['agent', 2],
  ['batch', 1],
  ['batch', 2],
];
/** After other calls a run may end, or wait for a lease or a person, which says nothing of the time to recover. */
const GOES_STRAIGHT_ON = /^(enter|charge|pack|unpack|refund|note-[12]|hold-|open|tag-)/;
/** For so long after a thaw, what the worker had in hand may still arrive. */
const THAWING_MS = 5000;

const draw = (fields, seed, numRuns) => fc.sample(fc.noBias(fc.record(fields)), { seed, numRuns });

/**
 * Runs sagas, agents and nested fan-outs in rounds. Each round starts its share of them, brings on the next kind of
 * fault in `faults` while a call is in flight, and ends it. The next round does not wait for this one's runs to end.
 */
export async function chaos(dir, { seed, runs, faults, outageMs = 3000, postgres, config, onRound, ...layout }) {
  if (runs < faults.length) throw new Error('Each fault needs a run to strike: ask for more runs or fewer faults.');
  const fate = fc.constantFrom(...Object.keys(STEPS));
  const orders = draw({ fate, account: fc.nat(ACCOUNTS - 1), callMs: fc.integer({ min: 20, max: 200 }) }, seed, runs);
  orders.forEach((order, id) => {
    const place = Math.floor(id / faults.length);
    const [workflow, version] = WORKFLOWS[place % WORKFLOWS.length];
    Object.assign(order, { id, version, workflow });
  });
  const fewestCalls = NOTES.length * Math.floor(runs / faults.length);
  const rounds = draw({ which: fc.nat(), afterCalls: fc.nat(fewestCalls - 1) }, seed, faults.length);

  const [shop, model] = await Promise.all([openShop(), openModel()]);
  const cluster = await startCluster(dir, { ...layout, config: { ...config, ...shop.settings, ...model.settings } });
  const faultOf = faultsOf({ dir, cluster, shop, model, postgres, outageMs });
  const ending = new AbortController();
  const deadline = setTimeout(() => ending.abort(), faults.length * (MS_PER_ROUND_AT_MOST + outageMs));
  const { signal } = ending;
  setMaxListeners(0, signal);
  const [placed, recoveriesMs, thaws, errors] = [[], [], [], []];

  async function play(kind, { which, afterCalls }, share) {
    const fault = faultOf[kind](which);
    let struckAt;
    // A model is stopped at once, while the agents still have turns to take.
    const struck = shop.during(kind === 'model' ? 1 : 1 + afterCalls, async () => {
      struckAt = Date.now();
      await fault.begin();
    });
    const placing = share.map((order) =>
      placeOrder(order, cluster.gateways, signal).catch((error) => errors.push(`Order ${order.id}: ${error.message}`)),
    );
    placed.push(...placing);
    await Promise.race([struck, Promise.all(placing)]);
    if (struckAt === undefined) throw new Error(`The round's runs ended before its fault (${kind}) began`);
    const cutOff = share.map((order) => [order, latestCall(order)]).filter(isMidStride);
    await sleep(fault.lastsMs);
    await fault.end();
    if (kind === 'freeze') thaws.push({ from: struckAt, to: Date.now() + THAWING_MS });
    if (kind !== 'worker' || cutOff.length === 0) return;

    const nextCallAt = ([{ id }, last]) => shop.calls.find((call) => call.order === id && call.at > last.at)?.at;
    while (!cutOff.every(nextCallAt)) await sleep(50, undefined, { signal });
    recoveriesMs.push(Math.max(...cutOff.map(nextCallAt)) - struckAt);
  }
  const latestCall = ({ id }) => shop.calls.findLast((call) => call.order === id);
  const isMidStride = ([, last]) => last && GOES_STRAIGHT_ON.test(last.step);

  const counts = {};
  try {
    for (const [index, kind] of faults.entries()) {
      // Runs that are held up by earlier faults would be taken for a slow recovery, and would pile up.
      if (kind === 'worker') await Promise.all(placed);
      await play(
        kind,
        rounds[index],
        orders.filter(({ id }) => id % faults.length === index),
      );
      counts[kind] = (counts[kind] ?? 0) + 1;
      onRound?.(index, kind);
    }
    await Promise.all(placed);
    await noteTemporalsEndings(orders, cluster.temporal.address, signal);
  } catch (error) {
    errors.push(error.message);
  } finally {
    clearTimeout(deadline);
    ending.abort();
    await cluster.close();
    shop.close();
    model.stop();
  }
  return { seed, faults: counts, ...audit(orders, shop.calls, thaws), recoveriesMs, errors };
}

async function noteTemporalsEndings(orders, address, signal) {
  const connection = await Connection.connect({ address });
  const { workflow } = new Client({ connection });
  try {
    for (const order of orders.filter(({ run }) => run)) {
      const status = async () => (await workflow.getHandle(order.run.runId).describe()).status.name.toLowerCase();
      while ((order.inTemporal = await status()) === 'running') await sleep(200, undefined, { signal });
    }
  } finally {
    await connection.close();
  }
}
