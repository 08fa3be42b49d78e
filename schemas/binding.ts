// The bodies and replies of previewing, binding and drafting a workflow.
import { z } from 'zod';
import { confirmationSchema, executionModeSchema, previewItemSchema } from './admission.js';
import { issueSchema } from './issue.js';

const idSchema = z.string().trim().min(1).max(200);

export const admissionFields = {
  executionMode: executionModeSchema.optional(),
  explicitRequestConfirmations: z
    .array(confirmationSchema)
    .max(10_000)
    .optional()
    .describe('One for each authored request.'),
};

const documentFields = {
  workflowYaml: z.string(),
  inlineWorkflowYamls: z.record(z.string(), z.string()).optional().describe('The workflows that it calls, by name.'),
};

export const previewBodySchema = z.strictObject({
  ...documentFields,
  executionMode: executionModeSchema,
  workflowId: idSchema,
  revisionId: idSchema.optional().describe('By default a new one.'),
});
export type PreviewBody = z.infer<typeof previewBodySchema>;

export const previewSchema = z.object({
  workflowId: z.string(),
  revisionId: z.string(),
  items: z.array(previewItemSchema),
});
export type Preview = z.infer<typeof previewSchema>;

export const bindBodySchema = z.strictObject({
  ...documentFields,
  ...admissionFields,
  workflowName: z.string().optional().describe('Must be the name in the YAML.'),
  displayName: z.string().optional().describe('Accepted, and not kept.'),
  revisionId: idSchema.optional(),
});
export type BindBody = z.infer<typeof bindBodySchema>;

export const boundSchema = z.object({
  workflowId: z.string(),
  revisionId: z.string(),
  definitionActorId: z.string(),
  warnings: z.array(issueSchema),
});
export type Bound = z.infer<typeof boundSchema>;

export const draftBodySchema = z.strictObject({ workflowYaml: z.string() });

export const draftReceiptSchema = z.object({
  draftId: z.string(),
  workflowName: z.string(),
  runnable: z.literal(false),
  binding_status: z.literal('not_bound'),
  blockers: z.array(z.object({ code: z.string(), message: z.string() })),
  updatedAt: z.string(),
});
export type DraftReceipt = z.infer<typeof draftReceiptSchema>;
