/** The statuses with which a server says that it did nothing, and may do better later. */
export const isTransientStatus = (status: number): boolean => status === 408 || status === 429 || status >= 500;

/** Reads a `Retry-After` header, which holds seconds or a date. */
export function retryAfterMs(header: string | null | undefined): number | undefined {
  if (!header?.trim()) return undefined;
  const delayMs = Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1000;
  return Number.isFinite(delayMs) ? Math.max(0, Math.ceil(delayMs)) : undefined;
}
