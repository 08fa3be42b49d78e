import express, { type Express, type Request, type RequestHandler, type Response } from 'express';
import { pino } from 'pino';
import { runOperations } from '../client/runs.js';
import type { Services } from '../client/services.js';
import { Refusal } from '../schemas/refusal.js';
import { authenticate, checkSite } from './access.js';
import { errorReplies } from './error-reply.js';
import { readJsonBody } from './request-body.js';
import { checked } from './request-check.js';
import { ROUTES } from './route-table.js';
import type { ReplyWriter, Route } from './route.js';

export function createApp(services: Services): Express {
  const app = express().disable('x-powered-by').disable('etag');
  app.use((_request, response, next) => {
    response.set({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    next();
  });
  for (const route of ROUTES) app[route.method](route.path.replace(/\{(\w+)\}/g, ':$1'), serve(route, services));
  app.use(({ method, path }) => {
    throw new Refusal('not_found', 'ROUTE_NOT_FOUND', `There is no route ${method} ${path}.`);
  });
  return app.use(errorReplies(pino({ name: 'gateway' }, process.stderr)));
}

function serve(route: Route, services: Services): RequestHandler {
  return async (request, response) => {
    const gone = new AbortController();
    response.once('close', () => gone.abort());
    try {
      const reply = await handle(route, services, request, response, gone.signal);
      response.status(route.status);
      if (typeof reply === 'function') await (reply as ReplyWriter)(response, gone.signal);
      else response.json(reply);
    } catch (error) {
      if (!gone.signal.aborted) throw error;
    }
  };
}

/** The caller is known before a byte of the body is read. */
async function handle(route: Route, services: Services, request: Request, response: Response, signal: AbortSignal) {
  const read = async () => ({
    params: request.params,
    query: route.query && checked('query', route.query, request.query),
    body: route.body && checked('body', route.body, await readJsonBody(request, response, services.config.limits)),
    header: (name: string) => request.get(name),
    signal,
    services,
  });
  if (route.public) {
    checkSite(request);
    return route.handle(await read());
  }
  const caller = authenticate(request);
  return route.handle({ ...(await read()), caller, runs: runOperations(services, caller) });
}
