import { once } from 'node:events';
import { createServer } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { checkApiKeys } from '../client/api-keys.js';
import type { Services } from '../client/services.js';
import { messageOf, Refusal } from '../schemas/refusal.js';
import { checkListenHost } from './access.js';
import { createApp } from './app.js';

interface Gateway {
  url: string;
  close(): Promise<void>;
}

/** Port 0 takes any free port. */
export async function startGateway(
  services: Services,
  { port, host = '127.0.0.1' }: { port: number; host?: string },
): Promise<Gateway> {
  checkListenHost(host, services.config.auth);
  await checkApiKeys(services.config);
  const server = createServer(createApp(services));
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === 'EADDRINUSE') {
      const message = `Port ${port} is taken. Stop the program that has it, or choose another with --port.`;
      throw new Refusal('unavailable', 'PORT_IN_USE', message, { cause });
    }
    const message = `The gateway cannot listen: ${messageOf(cause)}. Choose another --port or --host.`;
    throw new Refusal('unavailable', 'CANNOT_LISTEN', message, { cause });
  }
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async close() {
      const closed = once(server.close(), 'close');
      // Event streams and held replies would keep it open for as long as their runs last.
      server.closeAllConnections();
      await closed;
    },
  };
}
