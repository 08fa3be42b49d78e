// node test/replay/record-data-folder.js NAME: stores a data folder with waiting runs, which later versions must finish.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { createClient } from '../../dist/client/index.js';
import { BIN, nodeProcess } from '../support/cluster.js';
import { freePorts } from '../support/ports.js';
import { LONG_INPUT, WAITING } from './scenarios.js';

const archive = fileURLToPath(new URL(`../fixtures/data-folders/${process.argv[2]}.tar.gz`, import.meta.url));
const api = createServer((_request, response) => response.end('receipt'));
await once(api.listen(0, '127.0.0.1'), 'listening');
const http = { baseUrl: `http://127.0.0.1:${api.address().port}`, allowedMethods: ['POST'], allowedPaths: ['/'] };
const dir = await mkdtemp(join(tmpdir(), 'fermata-record-'));
await writeFile(join(dir, 'fermata.yaml'), JSON.stringify({ connectors: [{ name: 'api', type: 'http', http }] }));
const [port, temporalPort] = await freePorts(2);
const dev = nodeProcess([BIN, 'dev', '--port', `${port}`, '--temporal-port', `${temporalPort}`], {
  cwd: dir,
  log: join(dir, 'dev.log'),
});

try {
  await dev.start();
  const { runs, catalog } = createClient({ url: `http://127.0.0.1:${port}` });
  const start = (workflow, input) => runs.start({ workflow, input }, { waitSeconds: 60 });
  for (const yaml of WAITING) await catalog.create({ yaml });
  await start('refund', 'order');
  await start('parent', LONG_INPUT);
  const { runId } = await start('login', '');
  await runs.resume(runId, { stepId: 'pin', userInput: 'open-sesame' });
  while ((await runs.get(runId)).pending[0]?.stepId !== 'go') await sleep(100);
  await dev.kill('SIGTERM');
  const kept = ['--exclude=*.json', '--exclude=*.log', '--exclude=*.lock', '--exclude=*-shm', '--exclude=.gitignore'];
  execFileSync('tar', ['czf', archive, '--owner=0', '--group=0', '--numeric-owner', ...kept, '.fermata'], { cwd: dir });
} finally {
  await dev.kill('SIGTERM');
  api.close().closeAllConnections();
  await rm(dir, { recursive: true });
}
