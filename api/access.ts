// Without a login, whoever reaches the gateway is its owner. So it must be reachable from this machine alone, and not
// through a web page that the owner happens to have open (cross-site requests, DNS rebinding).
import { isIPv4 } from 'node:net';
import type { Request } from 'express';
import { Refusal } from '../schemas/refusal.js';
import { LOCAL_CALLER, type Caller } from '../schemas/run.js';

const isLoopback = (host: string) =>
  ['localhost', '::1', '[::1]'].includes(host) || (isIPv4(host) && host.startsWith('127.'));

export function checkListenHost(host: string): void {
  if (isLoopback(host)) return;
  const message = `Without \`auth\` the gateway listens on loopback only, not on ${host}. Use --host 127.0.0.1.`;
  throw new Refusal('invalid', 'AUTH_REQUIRED', message);
}

export function checkSite({ headers: { host = '', origin } }: Request): void {
  const target = URL.parse(`http://${host}`);
  if (!target || !isLoopback(target.hostname))
    throw new Refusal(
      'forbidden',
      'FOREIGN_HOST',
      'Without `auth` the gateway answers only as localhost or 127.0.0.1.',
    );
  if (origin === undefined) return;
  const page = URL.parse(origin);
  if (!page || !isLoopback(page.hostname) || page.port !== target.port)
    throw new Refusal('forbidden', 'FOREIGN_ORIGIN', 'Without `auth` the gateway answers only its own pages.');
}

export function authenticate(request: Request): Caller {
  checkSite(request);
  return LOCAL_CALLER;
}
