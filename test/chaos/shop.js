import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

/** The counting server. It notes each call as it arrives, takes the order's time over it, and echoes the order. */
export async function openShop() {
  const calls = [];
  const holds = new Map();
  const server = createServer(async (request, response) => {
    const order = await json(request).catch(() => undefined);
    if (!order) return void response.destroy();
    const step = request.url.slice(1);
    calls.push({
      order: order.id,
      account: order.account,
      step,
      key: request.headers['idempotency-key'],
      at: Date.now(),
    });
    await holds.get(calls.length)?.();
    await sleep(order.callMs);
    response.writeHead(step === 'ship' && order.fate === 'unshippable' ? 422 : 200).end(JSON.stringify(order));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const http = { baseUrl: `http://127.0.0.1:${server.address().port}`, allowedMethods: ['POST'], allowedPaths: ['/'] };
  return {
    calls,
    /** Does `action` once that many more calls have come, and answers the last of them only after it. */
    during: (callsFromNow, action) =>
      new Promise((done) => holds.set(calls.length + callsFromNow, () => action().then(done))),
    connector: { name: 'shop', type: 'http', timeoutMs: 120_000, http },
    close: () => server.close().closeAllConnections(),
  };
}
