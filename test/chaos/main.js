// npm run chaos -- [--seed N] [--runs N] [--kills N] [--shared]
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { chaos } from './chaos.js';
import { startSharedServers } from './shared-servers.js';

const LONGEST_RECOVERY_MS = 10_000;

const number = (value) => ({ type: 'string', default: `${value}` });
const { values } = parseArgs({
  options: { seed: number(1), runs: number(200), kills: number(24), shared: { type: 'boolean' } },
});
const [seed, runs, kills] = [values.seed, values.runs, values.kills].map(Number);

const dir = await mkdtemp(join(tmpdir(), 'fermata-chaos-'));
const servers = values.shared ? await startSharedServers(dir) : undefined;
const turns = ['worker', 'gateway', 'worker', 'temporal', ...(servers ? ['postgres'] : [])];
const victims = Array.from({ length: kills }, (_, index) => turns[index % turns.length]);
const onRound = (index, kind) => console.error(`Round ${index + 1} of ${kills}: killed a ${kind}`);

const { recoveriesMs, ...report } = await chaos(dir, { seed, runs, victims, onRound, ...servers?.layout }).finally(
  servers?.close,
);
const sorted = recoveriesMs.sort((a, b) => a - b);
const workerRecoveryMs = { measured: sorted.length, median: sorted[sorted.length >> 1], longest: sorted.at(-1) };
console.log(JSON.stringify({ ...report, workerRecoveryMs }, null, 2));

const keptPromises = report.errors.length === 0 && Object.values(report.violations).every((count) => count === 0);
const recovered = sorted.length > 0 && sorted.every((ms) => ms <= LONGEST_RECOVERY_MS);
if (keptPromises && recovered) {
  await rm(dir, { recursive: true });
} else {
  const fault = keptPromises ? `Recovery was not seen within ${LONGEST_RECOVERY_MS} ms` : 'A promise was broken';
  console.error(`${fault}. The logs and data are in ${dir}.`);
  process.exitCode = 1;
}
