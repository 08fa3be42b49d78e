import type { Issue } from './issue.js';

/** Decides the HTTP status and the exit code. */
export type RefusalKind =
  'invalid' | 'unauthenticated' | 'forbidden' | 'not_found' | 'conflict' | 'too_large' | 'unsupported' | 'unavailable';

interface RefusalOptions extends ErrorOptions {
  issues?: Issue[];
  /** Further fields of the error body. */
  details?: Record<string, unknown>;
}

/** An error meant for the user: it is shown as its message, never with a stack trace. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly issues?: Issue[];
  readonly details?: Record<string, unknown>;

  constructor(
    readonly kind: RefusalKind,
    readonly code: string,
    message: string,
    options: RefusalOptions = {},
  ) {
    super(message, options);
    this.issues = options.issues;
    this.details = options.details;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
