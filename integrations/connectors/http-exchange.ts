import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { CallError } from '../../schemas/calls.js';
import { tooLarge } from '../tools/failure.js';
import { notAllowed } from './connector.js';

export interface HttpRequest {
  method: string;
  url: URL;
  /** By lower-case name. */
  headers: Map<string, string>;
  body?: string;
}

export interface HttpReply {
  status: number;
  reason: string;
  headers: IncomingHttpHeaders;
  body: string;
  bytes: Buffer;
}

interface Options {
  signal: AbortSignal;
  maxBytes: number;
  /** Given for a request that changes something; called once it may have left. */
  onWrite?: () => void;
}

export const isRead = (method: string) => method === 'GET' || method === 'HEAD';

/** One request and its reply. Unlike `fetch`, this tells a connection that never opened from one that was lost. */
export async function exchange(request: HttpRequest, { signal, maxBytes, onWrite }: Options): Promise<HttpReply> {
  const { method, url, body } = request;
  const headers = wireHeaders(request);
  let isConnected = false;
  const onConnect = () => {
    isConnected = true;
    onWrite?.();
  };
  try {
    const isSecure = url.protocol === 'https:';
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      (isSecure ? https : http)
        .request(url, { method, headers, signal }, resolve)
        .on('error', reject)
        .on('socket', (socket) =>
          socket.connecting ? socket.once(isSecure ? 'secureConnect' : 'connect', onConnect) : onConnect(),
        )
        .end(body);
    });
    const { statusCode: status = 0, statusMessage } = response;
    const reason = statusMessage || (http.STATUS_CODES[status] ?? '');
    const bytes = await readBody(response, method, maxBytes);
    return { status, reason, headers: response.headers, bytes, body: new TextDecoder().decode(bytes) };
  } catch (cause) {
    if (cause instanceof CallError) throw cause;
    const { message, code } = cause as NodeJS.ErrnoException;
    const detail = `${url.host}: ${message || code}`;
    if (!isConnected)
      throw new CallError({ code: 'CONNECTION_FAILED', message: `cannot connect to ${detail}` }, { cause });
    const failure = { code: 'CONNECTION_LOST', message: `lost the connection to ${detail}` };
    throw new CallError(onWrite ? { ...failure, uncertain: true } : failure, { cause });
  }
}

function wireHeaders({ headers, body }: HttpRequest): Record<string, string> {
  for (const [name, value] of headers) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw notAllowed(`${JSON.stringify(name)} is not a header name`);
    if (/[^\t -~]/.test(value))
      throw notAllowed(`the header '${name}' may hold only printable ASCII, and no line break`);
  }
  const length = body === undefined ? {} : { 'content-length': String(Buffer.byteLength(body)) };
  return Object.assign(Object.fromEntries(headers), length);
}

async function readBody(response: IncomingMessage, method: string, maxBytes: number): Promise<Buffer> {
  if (method !== 'HEAD' && Number(response.headers['content-length']) > maxBytes) {
    response.destroy();
    throw tooLarge('the reply', maxBytes);
  }
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw tooLarge('the reply', maxBytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
