import { chatBodySchema, invokeBodySchema } from '../../schemas/chat.js';
import { bodyWithUploads } from '../multipart.js';
import { defineRoute } from '../route.js';
import { readChat } from './chat-input.js';
import { serviceTarget, targetOf } from './chat-target.js';
import { chat } from './chat.js';

const stream = { method: 'post', replyType: 'text/event-stream', status: 200, faultCode: 'EXECUTION_FAILED' } as const;

export const chatRoutes = [
  defineRoute({
    ...stream,
    path: '/api/chat',
    summary: "Starts a run and streams it in Aevatar's frames",
    ownBody: bodyWithUploads(chatBodySchema),
    async handle({ services, caller, http }) {
      const input = await readChat(services, http, chatBodySchema);
      return chat(services, caller, input, targetOf(services, caller, input.body));
    },
  }),
  defineRoute({
    ...stream,
    path: '/api/scopes/{scopeId}/services/{serviceId}/invoke/chat:stream',
    summary: "Starts a run of a published workflow and streams it in Aevatar's frames",
    ownBody: bodyWithUploads(invokeBodySchema),
    async handle({ services, caller, http, params: { serviceId } }) {
      const input = await readChat(services, http, invokeBodySchema);
      // The service is part of the request that a `commandId` stands for.
      const body = { ...input.body, serviceId };
      return chat(services, caller, { ...input, body }, serviceTarget(services, caller, serviceId, body.revisionId));
    },
  }),
];
