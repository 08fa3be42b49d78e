import type { CallFailure } from '../../schemas/calls.js';
import type { Masker } from '../call-context.js';
import { parseObject } from '../tools/arguments.js';
import { excerpt } from '../tools/failure.js';
import type { HttpReply } from './http-exchange.js';

export const isSuccess = ({ status }: HttpReply) => status >= 200 && status < 300;

export function statusFailure({ status, reason, headers, body }: HttpReply, masker: Masker): CallFailure {
  const json = parseObject(body);
  const stated = [json?.description, json?.error].find((field) => typeof field === 'string' && field.trim() !== '');
  const detail = excerpt(typeof stated === 'string' ? stated : body, masker);
  const message = `${status} ${reason}${detail && `: ${detail}`}`;
  return { code: 'HTTP_ERROR', message, retryAfterMs: retryAfterMs(headers['retry-after']) };
}

function retryAfterMs(header = ''): number | undefined {
  const delayMs = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isFinite(delayMs) ? Math.max(0, Math.ceil(delayMs)) : undefined;
}
