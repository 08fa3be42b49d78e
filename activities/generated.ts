import { loadWorkflow, type LoadOptions } from '../language/document/load.js';
import type { ReplyOf, RequestOf } from '../schemas/calls.js';
import type { Issue } from '../schemas/issue.js';

/** Loads a workflow that a run wrote, with errors that tell a model what to mend. */
export function compile(options: LoadOptions, { yaml }: RequestOf<'compile'>): ReplyOf<'compile'> {
  const { plan, issues } = loadWorkflow(yaml, { ...options, generated: true });
  return plan ? { plan } : { errors: issues.filter(({ severity }) => severity === 'error').map(explain) };
}

function explain({ code, line, message, hint }: Issue): string {
  const kind = code === 'yaml_syntax' ? 'YAML parse failed: ' : '';
  return `${kind}${line === undefined ? '' : `line ${line}: `}${message}${hint === undefined ? '' : ` (${hint})`}`;
}
