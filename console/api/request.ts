import type { Issue } from '../../schemas/issue.js';

/** The gateway sets the page's base to its own root. */
export const GATEWAY = new URL(document.baseURI);

const KEY_ITEM = 'fermata.key';

/** Kept for this tab, or on this device if the user asked for that. */
export const savedKey = {
  read: () => sessionStorage.getItem(KEY_ITEM) ?? localStorage.getItem(KEY_ITEM),
  write: (key: string, remember: boolean) => (remember ? localStorage : sessionStorage).setItem(KEY_ITEM, key),
  forget: () => [sessionStorage, localStorage].forEach((storage) => storage.removeItem(KEY_ITEM)),
};

export class ApiError extends Error {
  constructor(
    /** 0 if there was no reply. */
    readonly status: number,
    readonly code: string,
    message: string,
    readonly issues: Issue[] = [],
  ) {
    super(message);
  }
}

export const needsLogin = (error: unknown) => error instanceof ApiError && error.status === 401;

export interface RequestOptions {
  query?: Record<string, string | number | boolean | undefined>;
  headers?: Record<string, string>;
  /** Sent as JSON, unless it is a form. */
  body?: object;
  signal?: AbortSignal;
}

/** A path whose interpolated parts stay one segment each. */
export const path = (parts: TemplateStringsArray, ...ids: (string | number)[]) =>
  String.raw(parts, ...ids.map(encodeURIComponent));

export async function send(method: string, route: string, options: RequestOptions = {}): Promise<Response> {
  const { query = {}, body, signal } = options;
  const url = new URL(`.${route}`, GATEWAY);
  for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, String(value));
  const key = savedKey.read();
  const headers = new Headers({ ...(key && { authorization: `Bearer ${key}` }), ...options.headers });
  const payload = body instanceof FormData ? body : body && JSON.stringify(body);
  if (typeof payload === 'string') headers.set('content-type', 'application/json');

  const reply = await fetch(url, { method, headers, body: payload, signal }).catch(() => {
    signal?.throwIfAborted();
    throw new ApiError(0, 'GATEWAY_UNREACHABLE', 'The gateway does not answer. Check that it is running.');
  });
  if (reply.ok) return reply;
  const refusal = (await reply.json().catch(() => ({}))) as Partial<ApiError>;
  const { code = 'UNEXPECTED_REPLY', message = `The gateway answered HTTP ${reply.status}.`, issues } = refusal;
  throw new ApiError(reply.status, code, message, issues);
}

export async function request<Reply>(method: string, route: string, options?: RequestOptions): Promise<Reply> {
  return (await (await send(method, route, options)).json()) as Reply;
}
