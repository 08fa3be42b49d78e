import { once } from 'node:events';
import type { Server, ServerResponse } from 'node:http';

/** A read can be repeated elsewhere, and one with `?wait=` would last as long as its run. */
const READ_GRACE_MS = 500;

const isStream = (response: ServerResponse) => String(response.getHeader('content-type')).includes('event-stream');

/** Gives the function that closes `server`: it takes no more requests, and lets those under way finish. */
export function draining(server: Server): (graceMs: number) => Promise<void> {
  const open = new Set<ServerResponse>();
  server.prependListener('request', (_request, response) => {
    open.add(response);
    response.once('close', () => {
      open.delete(response);
      if (!server.listening) server.closeIdleConnections();
    });
  });
  const cut = (isDue: (response: ServerResponse) => boolean) => {
    for (const response of open) if (isDue(response)) response.destroy();
    if (open.size === 0) server.closeAllConnections();
  };

  return async (graceMs) => {
    const closed = once(server.close(), 'close');
    for (const response of open) if (!response.headersSent) response.setHeader('connection', 'close');
    // Cutting a stream tells its reader to come back with `Last-Event-ID`.
    cut(isStream);
    const reads = setInterval(() => cut((reply) => isStream(reply) || reply.req.method === 'GET'), READ_GRACE_MS);
    const rest = setTimeout(() => server.closeAllConnections(), graceMs);
    await closed;
    clearInterval(reads);
    clearTimeout(rest);
  };
}
