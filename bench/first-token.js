import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { freePort } from '../dist/workers/ports.js';
import { BIN, nodeProcess } from '../test/support/cluster.js';
import { median } from './work.js';

const SAMPLES = 15;

/** From the request, and from the moment the model sent the token, until a reader has it. */
async function untilFirstToken(api, url, body) {
  const askedAt = performance.now();
  const reply = await fetch(url, {
    method: 'POST',
    body: JSON.stringify(body),
    headers: { 'content-type': 'application/json' },
  });
  let readAt;
  for await (const text of reply.body.pipeThrough(new TextDecoderStream())) {
    if (text.includes('first-token')) readAt ??= performance.now();
  }
  if (!readAt) throw new Error(`No token came from ${url}`);
  return { totalMs: readAt - askedAt, relayMs: readAt - api.firstTokenAt };
}

/** What `POST /api/chat` on `fermata dev` adds to calling the model directly. */
export async function firstToken(parent, api) {
  const dir = await mkdtemp(join(parent, 'token-'));
  const local = { type: 'openai-compatible', base_url: `${api.url}/v1`, model: 'bench' };
  await writeFile(join(dir, 'fermata.yaml'), JSON.stringify({ providers: { local } }));
  const [port, temporalPort] = [await freePort(), await freePort()];
  const dev = nodeProcess([BIN, 'dev', '--port', `${port}`, '--temporal-port', `${temporalPort}`], {
    cwd: dir,
    log: join(dir, 'dev.log'),
  });
  const added = [];
  try {
    await dev.start();
    for (let sample = 0; sample < 2 * SAMPLES; sample++) {
      const direct = await untilFirstToken(api, `${local.base_url}/chat/completions`, {});
      const relayed = await untilFirstToken(api, `http://127.0.0.1:${port}/api/chat`, { prompt: 'Hello' });
      added.push({ totalMs: relayed.totalMs - direct.totalMs, relayMs: relayed.relayMs - direct.relayMs });
    }
  } finally {
    await dev.kill('SIGTERM');
  }
  // The first half only warms up.
  const medianOf = (key) => median(added.slice(SAMPLES).map((sample) => sample[key]));
  return { addedFromRequestMs: medianOf('totalMs'), addedFromTokenMs: medianOf('relayMs') };
}
