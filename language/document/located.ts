import type { ZodType } from 'zod';
import type { Issue } from '../../schemas/issue.js';
import { DEFAULT_LIMITS } from '../../schemas/limits.js';
import { Report } from './report.js';
import { checkShape } from './shape.js';
import { readYaml } from './yaml.js';

/** Reads ordinary YAML 1.2 or JSON by a schema. There is a value exactly when there are no issues. */
export function parseLocated<T>(
  source: string,
  schema: ZodType<T>,
  { path }: { path?: string } = {},
): { value?: T; issues: Issue[] } {
  const report = new Report(source, path);
  const root = readYaml(report, DEFAULT_LIMITS);
  const value = root && checkShape(root, schema, { report, read: (scalar) => scalar.value });
  return report.hasErrors ? { issues: report.issues() } : { value, issues: [] };
}
