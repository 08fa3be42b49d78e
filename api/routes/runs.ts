import { z } from 'zod';
import { runQuerySchema, startBodySchema, waitQuerySchema } from '../../schemas/api.js';
import { runViewSchema } from '../../schemas/run-view.js';
import { eventStream, lastEventId } from '../event-stream.js';
import { defineRoute } from '../route.js';

const runPageSchema = z.object({
  items: z.array(runViewSchema.omit({ input: true, output: true, lineage: true })),
  nextCursor: z.string().nullable(),
});

export const runRoutes = [
  defineRoute({
    method: 'post',
    path: '/api/runs',
    summary: 'Starts a run',
    query: waitQuerySchema,
    body: startBodySchema,
    reply: runViewSchema,
    status: 202,
    handle: ({ runs, body, query, header, signal }) =>
      runs.start(body, { idempotencyKey: header('idempotency-key'), waitSeconds: query.wait, signal }),
  }),
  defineRoute({
    method: 'get',
    path: '/api/runs',
    summary: 'Lists runs, newest first',
    query: runQuerySchema,
    reply: runPageSchema,
    status: 200,
    handle: ({ runs, query }) => runs.list(query),
  }),
  defineRoute({
    method: 'get',
    path: '/api/runs/{runId}',
    summary: 'Shows a run',
    query: waitQuerySchema,
    reply: runViewSchema,
    status: 200,
    handle: ({ runs, params, query, signal }) => runs.get(params.runId, { waitSeconds: query.wait, signal }),
  }),
  defineRoute({
    method: 'get',
    path: '/api/runs/{runId}/steps',
    summary: 'Lists every attempt at every step',
    status: 200,
    handle: async ({ runs, params }) => ({ items: await runs.steps(params.runId) }),
  }),
  defineRoute({
    method: 'get',
    path: '/api/runs/{runId}/steps/{stepId}',
    summary: 'Lists every attempt at one step and its sub-steps',
    status: 200,
    handle: async ({ runs, params }) => ({ items: await runs.steps(params.runId, params.stepId) }),
  }),
  defineRoute({
    method: 'get',
    path: '/api/runs/{runId}/events',
    summary: "Streams a run's events, from the start or after `Last-Event-ID`",
    replyType: 'text/event-stream',
    status: 200,
    handle: async ({ runs, params, header, signal }) =>
      eventStream(await runs.events(params.runId, { afterId: lastEventId(header('last-event-id')), signal })),
  }),
];
