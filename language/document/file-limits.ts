import type { Limits } from '../../schemas/limits.js';
import type { IssueCode } from './codes.js';

export interface Extent {
  bytes: number;
  nodes: number;
  depth: number;
}

export class FileLimitError extends Error {
  override name = 'FileLimitError';

  constructor(
    readonly code: IssueCode,
    readonly at: number,
    message: string,
  ) {
    super(message);
  }
}

/** Throws if what has been read up to `at` is past a limit. */
export function enforceLimits(extent: Partial<Extent>, limits: Limits, at: number, hasAliases = false): void {
  const refuse = (code: IssueCode, excess: string, limit: keyof Limits) => {
    const when = hasAliases ? ' once its aliases are expanded' : '';
    throw new FileLimitError(code, at, `The file ${excess}${when}, which is the limit (${limit})`);
  };
  const { bytes = 0, nodes = 0, depth = 0 } = extent;
  const { max_file_bytes: maxBytes, max_file_nodes: maxNodes, max_file_depth: maxDepth } = limits;
  if (bytes > maxBytes) refuse('file_too_large', `is larger than ${maxBytes} bytes`, 'max_file_bytes');
  if (nodes > maxNodes) refuse('too_many_nodes', `has more than ${maxNodes} YAML nodes`, 'max_file_nodes');
  if (depth > maxDepth) refuse('too_deep', `is nested to a depth of more than ${maxDepth}`, 'max_file_depth');
}
