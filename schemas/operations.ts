import { z } from 'zod';

/** The keys of the configuration that docs/deployment.md explains. */
export const operationsShape = {
  encrypt_payloads: z
    .union([z.boolean(), z.literal('read_only')], 'use true, false or read_only')
    .optional()
    .describe('Encrypts what is sent to Temporal with `secret_key`. `read_only` stops, and still reads what was.'),
  retention_days: z
    .number()
    .positive()
    .optional()
    .describe('Removes a run and its blobs this long after it has ended. By default runs are kept.'),
};
