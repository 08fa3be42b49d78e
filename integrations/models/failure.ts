import { AISDKError, APICallError } from '@ai-sdk/provider';
import type { CallFailure } from '../../schemas/calls.js';
import type { Masker } from '../call-context.js';
import { isTransientStatus, retryAfterMs } from '../retry-after.js';

const LONGEST_DETAIL = 500;
/** The SDK's refusals to send a request at all. */
const UNSENDABLE = ['AI_InvalidArgumentError', 'AI_InvalidPromptError', 'AI_UnsupportedFunctionalityError'];

/** Sorts what a provider's package threw by whether calling again could help. */
export function providerFailure(error: unknown, providerName: string, masker: Masker): CallFailure {
  // Masked before it is cut, or half a secret could remain.
  const detail = masker.mask(detailOf(error)).slice(0, LONGEST_DETAIL);
  const saying = (what: string) => `provider '${providerName}' ${what}: ${detail}`;
  if (AISDKError.isInstance(error) && UNSENDABLE.includes(error.name))
    return { code: 'PROVIDER_ERROR', message: saying('cannot take this request'), final: true };

  const response = APICallError.isInstance(error) ? error : undefined;
  const status = response?.statusCode;
  if (status === undefined || status < 300) {
    const what = response && status === undefined ? 'cannot be reached' : 'did not finish its reply';
    return { code: 'PROVIDER_UNAVAILABLE', message: saying(what), transient: true };
  }
  if (status === 401 || status === 403)
    return { code: 'PROVIDER_UNAUTHORIZED', message: saying(`refused the API key (${status})`), final: true };
  const message = saying(`answered ${status}`);
  if (!isTransientStatus(status)) return { code: 'PROVIDER_ERROR', message };
  return {
    code: status === 429 ? 'PROVIDER_RATE_LIMITED' : 'PROVIDER_UNAVAILABLE',
    message,
    transient: true,
    retryAfterMs: retryAfterMs(response?.responseHeaders?.['retry-after']),
  };
}

export function isBadRequest(error: unknown): boolean {
  return APICallError.isInstance(error) && (error.statusCode === 400 || error.statusCode === 422);
}

function detailOf(error: unknown): string {
  // A body in no format that the SDK knows still says more than the status text does.
  if (APICallError.isInstance(error) && error.data === undefined && error.responseBody) return error.responseBody;
  if (typeof error === 'string') return error;
  const message: unknown = (error as { message?: unknown } | undefined)?.message;
  return typeof message === 'string' ? message : JSON.stringify(error ?? null);
}
