import { once } from 'node:events';
import { createServer } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { checkApiKeys } from '../client/api-keys.js';
import { metricsOf } from '../client/metrics.js';
import { syncSchedules } from '../client/schedules/configured.js';
import type { Services } from '../client/services.js';
import { prepareWebhooks } from '../client/webhooks/configured.js';
import { messageOf, Refusal } from '../schemas/refusal.js';
import { checkListenHost } from './access.js';
import { createApp } from './app.js';
import { draining } from './draining.js';

interface Gateway {
  url: string;
  /** Lets the requests under way finish, for at most `graceMs`. */
  close(graceMs?: number): Promise<void>;
}

/** Port 0 takes any free port. */
export async function startGateway(
  services: Services,
  { port, host = '127.0.0.1' }: { port: number; host?: string },
): Promise<Gateway> {
  checkListenHost(host, services.config.auth);
  await checkApiKeys(services.config);
  await prepareWebhooks(services);
  await syncSchedules(services);
  const server = createServer(createApp(services));
  const drain = draining(server);
  metricsOf(services.store);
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
    close: (graceMs = 2000) => drain(graceMs),
  };
}
