// The build and the one Temporal server that all test files share. Each is made when a test first asks
// for it (see temporal.ts), so that unit tests run alone wait for neither.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

export default async function setUp({ rootDir, testPathPatterns }) {
  const scratch = await mkdtemp(join(tmpdir(), 'fermata-test-'));
  let building, starting, server;

  const build = () => (building ??= promisify(execFile)(process.execPath, [join(rootDir, 'scripts/build.js')]));

  async function startTemporal() {
    await build();
    const { joinEmbeddedTemporal } = await import('../../dist/workers/embedded-temporal.js');
    server = await joinEmbeddedTemporal(join(scratch, 'temporal'), { onNotice: console.error });
    await server.untilListening();
    return server.address;
  }
  const temporal = () => (starting ??= startTemporal());

  const provider = createServer((request, response) => {
    // On a busy machine, an idle connection can be closed just as a test reuses it.
    response.setHeader('Connection', 'close');
    (request.url === '/temporal' ? temporal() : build().then(() => '')).then(
      (answer) => response.end(answer),
      (error) => response.writeHead(500).end(error.message),
    );
  }).listen(0, '127.0.0.1');
  await once(provider, 'listening');
  process.env.FERMATA_TEST_PROVIDER = `http://127.0.0.1:${provider.address().port}`;
  process.env.FERMATA_TEST_SCRATCH = scratch;

  // The developer's own servers, keys and data must not reach a test.
  const foreign = /^(TEMPORAL_(?!CLI_PATH)|FERMATA_(?!TEST_|LOG_)|OPENAI_|ANTHROPIC_|GOOGLE_GENERATIVE_|GEMINI_)/;
  for (const name of Object.keys(process.env)) if (foreign.test(name)) delete process.env[name];
  process.env.TEMPORAL_CONFIG_FILE = join(scratch, 'absent.toml');

  // The servers here are short-lived, so their memory matters less than their time.
  process.env.GOGC ??= '400';

  globalThis.tearDownSuite = async () => {
    provider.close().closeAllConnections();
    await starting?.catch(() => {});
    await server?.leave();
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  };

  // A first run installs the Temporal CLI, which must not count against some test's time limit.
  if (!testPathPatterns.isSet()) await temporal();
}
