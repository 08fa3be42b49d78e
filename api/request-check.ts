import type { z } from 'zod';
import type { Issue } from '../schemas/issue.js';
import { Refusal } from '../schemas/refusal.js';

const MAX_ISSUES = 20;

export function checked<Value>(part: 'body' | 'query', schema: z.ZodType<Value>, value: unknown): Value {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const issues = result.error.issues.slice(0, MAX_ISSUES).map(({ code, message, path }): Issue => ({
    code,
    severity: 'error',
    message,
    field: path.join('.') || undefined,
  }));
  const causes = issues.map(({ field, message }) => (field ? `\`${field}\`: ${message}` : message));
  throw new Refusal('invalid', 'INVALID_REQUEST', `The ${part} is not valid: ${causes.join('; ')}.`, { issues });
}
