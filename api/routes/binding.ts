import { z } from 'zod';
import { bindWorkflow, previewWorkflow } from '../../client/admission/binding.js';
import { requireDraft, saveDraft } from '../../client/admission/drafts.js';
import {
  bindBodySchema,
  boundSchema,
  draftBodySchema,
  draftReceiptSchema,
  previewBodySchema,
  previewSchema,
} from '../../schemas/binding.js';
import { defineRoute } from '../route.js';

export const bindingRoutes = [
  defineRoute({
    method: 'post',
    path: '/api/scopes/{scopeId}/workflows:explicit-request-preview',
    summary: "Lists a workflow's authored requests, for a binder to confirm",
    body: previewBodySchema,
    reply: previewSchema,
    status: 200,
    handle: ({ services, caller, body }) => previewWorkflow(services, caller, body),
  }),
  defineRoute({
    method: 'put',
    path: '/api/scopes/{scopeId}/workflows/{workflowId}',
    summary: "Binds a workflow's calls to services, and publishes it in the scope's commons",
    body: bindBodySchema,
    reply: boundSchema,
    status: 200,
    handle: ({ services, caller, params, body }) => bindWorkflow(services, caller, params.workflowId, body),
  }),
  defineRoute({
    method: 'post',
    path: '/api/scopes/{scopeId}/workflow-drafts',
    summary: 'Saves a workflow whose calls may still lack their routes',
    body: draftBodySchema,
    reply: draftReceiptSchema,
    status: 201,
    handle: ({ services, caller, body }) => saveDraft(services, caller, body.workflowYaml),
  }),
  defineRoute({
    method: 'get',
    path: '/api/scopes/{scopeId}/workflow-drafts',
    summary: 'Lists the drafts',
    reply: z.object({ items: z.array(draftReceiptSchema) }),
    status: 200,
    handle: async ({ services, caller }) => ({ items: await services.store.drafts.list(caller.scope) }),
  }),
  defineRoute({
    method: 'get',
    path: '/api/scopes/{scopeId}/workflow-drafts/{draftId}',
    summary: 'Shows a draft',
    reply: draftReceiptSchema.extend(draftBodySchema.shape),
    status: 200,
    async handle({ services, caller, params }) {
      const { receipt, yaml } = await requireDraft(services, caller, params.draftId);
      return { ...receipt, workflowYaml: yaml };
    },
  }),
  defineRoute({
    method: 'put',
    path: '/api/scopes/{scopeId}/workflow-drafts/{draftId}',
    summary: 'Replaces the text of a draft',
    body: draftBodySchema,
    reply: draftReceiptSchema,
    status: 200,
    handle: ({ services, caller, params, body }) => saveDraft(services, caller, body.workflowYaml, params.draftId),
  }),
  defineRoute({
    method: 'delete',
    path: '/api/scopes/{scopeId}/workflow-drafts/{draftId}',
    summary: 'Deletes a draft',
    reply: draftReceiptSchema,
    status: 200,
    async handle({ services, caller, params }) {
      const { receipt } = await requireDraft(services, caller, params.draftId);
      await services.store.drafts.delete(caller.scope, params.draftId);
      return receipt;
    },
  }),
];
