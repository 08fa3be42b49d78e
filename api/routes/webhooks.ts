import { promisify } from 'node:util';
import express, { type Request, type Response } from 'express';
import { z } from 'zod';
import { bindWebhook, listWebhooks, unbindWebhook } from '../../client/webhooks/bindings.js';
import { deliver, requireRoute } from '../../client/webhooks/deliver.js';
import { refuse } from '../../client/webhooks/refusals.js';
import { messageOf } from '../../schemas/refusal.js';
import { bindingBodySchema, bindingViewSchema, deliveryReceiptSchema } from '../../schemas/webhooks.js';
import { defineRoute } from '../route.js';

const MAX_DELIVERY_BYTES = 256 * 1024;
const readRaw = promisify(express.raw({ type: () => true, limit: MAX_DELIVERY_BYTES, inflate: false }));

async function signedBytes(request: Request, response: Response): Promise<Buffer> {
  try {
    await readRaw(request, response);
    return (request.body as Buffer | undefined) ?? Buffer.alloc(0);
  } catch (error) {
    if ((error as { status?: number }).status === 413)
      throw refuse('BODY_TOO_LARGE', `A delivery holds at most ${MAX_DELIVERY_BYTES} bytes.`);
    throw refuse('BODY_INVALID', `The body cannot be read: ${messageOf(error)}.`);
  }
}

export const webhookRoutes = [
  defineRoute({
    method: 'get',
    path: '/api/scopes/{scopeId}/workflow-webhooks',
    summary: "Lists the scope's webhooks, without their secrets",
    reply: z.object({ bindings: z.array(bindingViewSchema) }),
    status: 200,
    handle: async ({ services, caller }) => ({ bindings: await listWebhooks(services, caller) }),
  }),
  defineRoute({
    method: 'put',
    path: '/api/scopes/{scopeId}/workflow-webhooks/{routeKey}',
    summary: "Binds a webhook to a workflow's current revision",
    body: bindingBodySchema,
    reply: bindingViewSchema,
    status: 200,
    handle: ({ services, caller, params, body }) => bindWebhook(services, caller, params.routeKey, body),
  }),
  defineRoute({
    method: 'delete',
    path: '/api/scopes/{scopeId}/workflow-webhooks/{routeKey}',
    summary: 'Removes a webhook',
    status: 204,
    handle: ({ services, caller, params }) => unbindWebhook(services, caller, params.routeKey).then(() => ({})),
  }),
  defineRoute({
    method: 'post',
    path: '/api/workflow-webhooks/{routeKey}',
    summary: 'Starts a run from a signed delivery',
    public: true,
    ownBody: { 'application/json': z.unknown() },
    reply: deliveryReceiptSchema,
    status: 202,
    async handle({ services, params: { routeKey }, header, http }) {
      const route = await requireRoute(services, routeKey);
      return deliver(services, routeKey, route, { body: await signedBytes(http.request, http.response), header });
    },
  }),
];
