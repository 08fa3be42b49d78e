// Fermata beside its peers.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { temporalProcess } from '../test/support/cluster.js';
import { startPostgres } from '../test/support/postgres.js';
import { CALLS, median } from './work.js';

const IN_FLIGHT = 25;
const RUNS = { posts: 75, gets: 50, pure: 50 };
const LONE_RUNS = 5;
const CONTESTS = {
  posts: ['fermata', 'hand-written', 'langgraph', 'dbos'],
  gets: ['fermata', 'hand-written'],
  pure: ['fermata', 'langgraph'],
};

function enter(name, settings) {
  const child = fork(new URL('contestant.js', import.meta.url), [name, JSON.stringify(settings)], {
    stdio: [0, 2, 2, 'ipc'],
  });
  const ended = once(child, 'exit');
  const reply = async () => {
    const [message] = await Promise.race([once(child, 'message'), ended.then(() => [])]);
    if (!message) throw new Error(`The contestant ${name} has ended`);
    return message;
  };
  return { ready: reply(), ask: (order) => child.send(order) && reply(), leave: () => child.kill('SIGKILL') && ended };
}

/** By kind of work and contestant: runs a second and their latency under load, and the latency of a lone run. */
export async function comparePeers(dir, api, { rounds, note }) {
  const temporal = await temporalProcess(join(dir, 'temporal'));
  const entered = {};
  let postgres;
  try {
    await temporal.start();
    postgres = await startPostgres(join(dir, 'postgres'));
    const settings = { dir, url: api.url, temporalAddress: temporal.address, postgresUrl: postgres.url };
    for (const name of CONTESTS.posts) await (entered[name] = enter(name, settings)).ready;

    const samples = [];
    // Round 0 only warms up.
    for (let round = 0; round <= rounds; round++) {
      for (const [kind, names] of Object.entries(CONTESTS)) {
        for (const name of round % 2 ? names : names.toReversed()) {
          const sample = await measure(entered[name], api, kind, round === 0 ? IN_FLIGHT : RUNS[kind]);
          if (round > 0) samples.push({ kind, name, ...sample });
        }
      }
      note(`Peers: round ${round} of ${rounds}`);
    }
    return mediansOf(samples);
  } finally {
    await Promise.all([...Object.values(entered).map(({ leave }) => leave()), temporal.kill(), postgres?.kill()]);
  }
}

async function measure({ ask }, api, kind, runs) {
  const callsBefore = api.calls;
  const loaded = await ask({ kind, runs, inFlight: IN_FLIGHT });
  const lone = await ask({ kind, runs: LONE_RUNS, inFlight: 1 });
  const [made, due] = [api.calls - callsBefore, kind === 'pure' ? 0 : CALLS * (runs + LONE_RUNS)];
  // A read may be repeated.
  if (kind === 'gets' ? made < due : made !== due) throw new Error(`Runs of ${kind} made ${made} calls, not ${due}`);
  return { ...loaded, loneLatencyMs: lone.latencyMs };
}

function mediansOf(samples) {
  const figures = (kind, name) => {
    const own = samples.filter((sample) => sample.kind === kind && sample.name === name);
    const keys = ['runsPerSecond', 'latencyMs', 'loneLatencyMs'];
    return Object.fromEntries(keys.map((key) => [key, median(own.map((sample) => sample[key]))]));
  };
  const contest = ([kind, names]) => [kind, Object.fromEntries(names.map((name) => [name, figures(kind, name)]))];
  return Object.fromEntries(Object.entries(CONTESTS).map(contest));
}
