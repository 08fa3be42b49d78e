import { z } from 'zod';

/** One finding about a workflow file, a configuration or a request. */
export const issueSchema = z.object({
  code: z.string().describe('Stable, in snake_case.'),
  severity: z.enum(['error', 'warning']),
  message: z.string(),
  hint: z.string().optional().describe('The likely fix.'),
  step_id: z.string().optional(),
  field: z.string().optional(),
  path: z.string().optional().describe('The file, or the request field that held the document.'),
  line: z.number().optional(),
  column: z.number().optional(),
  excerpt: z.string().optional().describe('The offending line.'),
});
export type Issue = z.infer<typeof issueSchema>;
