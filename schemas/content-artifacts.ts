import { z } from 'zod';

export const MAX_INLINE_BYTES = 64 * 1024;

const backingObjectSchema = z.strictObject({
  provider: z.literal('workflow-file'),
  objectKey: z.string().describe("A file's `artifactId`."),
});

export const newRevisionSchema = z
  .strictObject({
    inlineContent: z.string().optional().describe('Text of up to 64 KiB.'),
    backingObject: backingObjectSchema.optional(),
    mediaType: z
      .string()
      .regex(/^[\w.+-]{1,127}\/[\w.+-]{1,127}$/, 'expected a media type such as text/markdown')
      .optional()
      .describe("By default the file's, or `text/plain`."),
    runId: z.string().optional().describe('The run that it came from. A backing file must belong to this run.'),
    contentHash: z.string().optional().describe('The SHA-256 that the content must have.'),
  })
  .refine(
    ({ inlineContent, backingObject }) => (inlineContent === undefined) !== (backingObject === undefined),
    'give exactly one of `inlineContent` and `backingObject`',
  );
export type NewRevision = z.infer<typeof newRevisionSchema>;

export const newArtifactSchema = z.strictObject({
  title: z.string().min(1).max(500),
  kind: z.string().max(100).optional().describe('A label of your own.'),
  firstRevision: newRevisionSchema,
});
export type NewArtifact = z.infer<typeof newArtifactSchema>;

export const revisionSchema = z.object({
  revision: z.int(),
  mediaType: z.string(),
  contentHash: z.string(),
  byteLength: z.int(),
  backingObject: backingObjectSchema.optional(),
  runId: z.string().optional(),
  createdBy: z.string(),
  createdAt: z.string(),
});
export type Revision = z.infer<typeof revisionSchema>;

export const contentArtifactSchema = z.object({
  artifactId: z.string(),
  title: z.string(),
  kind: z.string().optional(),
  currentRevision: z.int(),
  lastRevision: z.int(),
  createdAt: z.string(),
});
export type ContentArtifact = z.infer<typeof contentArtifactSchema>;
