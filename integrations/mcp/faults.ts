import type { CallFailure } from '../../schemas/calls.js';
import { BUSY } from '../connectors/http-status.js';

/** With these, nothing has reached the server. */
const NOT_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/;

export function wasNotReached(error: unknown): boolean {
  const { code, status, cause, data } = (error ?? {}) as {
    code?: unknown;
    status?: number;
    cause?: unknown;
    data?: unknown;
  };
  if (NOT_CONNECTED.test(String(code)) || BUSY.includes(status ?? 0)) return true;
  return [cause, data].some((inner) => inner !== undefined && wasNotReached(inner));
}

/** A handshake or a listing has no effects, so whatever kept a remote server from answering may pass, unless it said no. */
export function passingFaultOf(error: unknown): CallFailure['passing'] {
  const { status = 500 } = (error ?? {}) as { status?: number };
  return status >= 500 || BUSY.includes(status) ? 'always' : undefined;
}
