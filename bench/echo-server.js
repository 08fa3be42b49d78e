import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { OUTPUTS } from './work.js';

const CHUNK = { choices: [{ index: 0, delta: { content: 'first-token' } }] };
const LAST_CHUNK = { choices: [{ index: 0, delta: {}, finish_reason: 'stop' }] };
const REST_OF_REPLY_MS = 100;
const frame = (data) => `data: ${JSON.stringify(data)}\n\n`;

/** The API that every contestant calls, and under /v1 a model that streams. */
export async function startEchoServer() {
  const state = { calls: 0, firstTokenAt: 0 };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    state.calls += 1;
    if (!request.url.startsWith('/v1/')) return void response.end(request.method === 'GET' ? OUTPUTS.gets : body);
    state.firstTokenAt = performance.now();
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(frame(CHUNK));
    setTimeout(() => response.end(`${frame(LAST_CHUNK)}data: [DONE]\n\n`), REST_OF_REPLY_MS);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(state, {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  });
}
