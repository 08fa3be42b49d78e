import { requireRun } from '../../client/runs/lookup.js';
import { findAttempt } from '../../client/runs/steps.js';
import { graphOfRun, timelineOf } from '../../client/runs/timeline.js';
import { stepAttemptSchema } from '../../schemas/step-attempt.js';
import { graphSchema, timelineQuerySchema, timelineSchema } from '../../schemas/timeline.js';
import { defineRoute } from '../route.js';

export const runTimelineRoutes = [
  defineRoute({
    method: 'get',
    path: '/api/runs/{runId}/timeline',
    summary: 'Lists a page of attempts without their values, and how each step has fared',
    query: timelineQuerySchema,
    reply: timelineSchema,
    status: 200,
    handle: async ({ services, caller, params, query }) =>
      timelineOf(services.store, await requireRun(services, caller, params.runId), query),
  }),
  defineRoute({
    method: 'get',
    path: '/api/runs/{runId}/attempts/{executionId}',
    summary: 'Shows one attempt with its values',
    reply: stepAttemptSchema,
    status: 200,
    handle: async ({ services, caller, params }) =>
      findAttempt(services.store, await requireRun(services, caller, params.runId), params.executionId),
  }),
  defineRoute({
    method: 'get',
    path: '/api/runs/{runId}/graph',
    summary: "Shows the steps of a run's workflow, and the ways between them",
    reply: graphSchema,
    status: 200,
    handle: async ({ services, caller, params }) =>
      graphOfRun(services.store, await requireRun(services, caller, params.runId)),
  }),
];
