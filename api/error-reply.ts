import type { ErrorRequestHandler } from 'express';
import type { Logger } from 'pino';
import { STATUS_OF_KIND } from '../client/http-status.js';
import { Refusal } from '../schemas/refusal.js';

function asRefusal(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  // The router decodes path parameters before any handler runs.
  if (error instanceof Error && error.name === 'URIError' && 'status' in error)
    return new Refusal('invalid', 'INVALID_URL', 'The path has a malformed % escape. Write a literal % as %25.');
  return undefined;
}

export function errorReplies(log: Logger): ErrorRequestHandler {
  return (error: unknown, { method, path }, response, _next) => {
    const refusal = asRefusal(error);
    if (!refusal) log.error({ err: error, method, path }, 'A request failed');
    // Cutting a stream tells its reader that there is more, which a clean end would not.
    if (response.headersSent) return void response.destroy();
    if (!refusal) {
      response.status(500).json({ code: 'INTERNAL_ERROR', message: "The request failed. The gateway's log says why." });
      return;
    }
    const { kind, code, message, issues, details } = refusal;
    response.status(STATUS_OF_KIND[kind]).json({ ...details, code, message, issues });
  };
}
