import { z } from 'zod';
import { admissionFields } from './binding.js';
import { filePointerSchema } from './files.js';
import { runStatusSchema } from './run-view.js';

export const startBodySchema = z
  .strictObject({
    workflow: z.string().min(1).optional().describe('A name in the catalog.'),
    workflowYaml: z.string().optional(),
    workflowYamls: z.array(z.string()).min(1).optional().describe('The entry first, then the workflows it calls.'),
    input: z.unknown().optional().describe('Text, or any JSON.'),
    files: z.array(filePointerSchema).optional().describe('Files that are already stored.'),
    variables: z.record(z.string(), z.string()).optional(),
    ...admissionFields,
    debug: z
      .boolean()
      .optional()
      .describe("Adds `steps` to the ended run's view, skips the cache and lets drafts run."),
    cache: z.boolean().optional().describe('`false` runs a pure workflow even if its result is cached.'),
    strictSchema: z.boolean().optional().describe('Refuses a typed tool argument whose type is not known.'),
  })
  .refine(
    ({ workflow, workflowYaml, workflowYamls }) =>
      [workflow, workflowYaml, workflowYamls].filter((source) => source !== undefined).length === 1,
    'give exactly one of `workflow`, `workflowYaml` and `workflowYamls`',
  );
export type StartBody = z.infer<typeof startBodySchema>;

export const forkBodySchema = z.strictObject({
  startAtStepId: z.string().optional().describe('By default the failed step, or the earliest step that was undone.'),
  variableOverrides: z.record(z.string(), z.string()).optional(),
  input: z.unknown().optional().describe('In place of the input that the step had.'),
  workflowYaml: z.string().optional().describe('A corrected definition.'),
  childYamls: z.array(z.string()).optional().describe('Corrected child workflows.'),
  force: z.boolean().optional().describe('Allows skipping a step that was undone.'),
});
export type ForkBody = z.infer<typeof forkBodySchema>;

export const runQuerySchema = z.strictObject({
  status: runStatusSchema.optional(),
  workflow: z.string().optional(),
  children: z.stringbool().optional().describe('Lists child runs too.'),
  cursor: z.string().optional(),
  limit: z.coerce.number().int().min(1).max(500).optional(),
});
export type RunQuery = z.infer<typeof runQuerySchema>;

export const waitQuerySchema = z.object({
  wait: z.coerce
    .number()
    .min(0)
    .max(60)
    .optional()
    .describe('Seconds to hold the reply until the run ends or waits for someone.'),
});
