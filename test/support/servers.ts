import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { chatCompletionsStream, type ModelAnswer } from './model-streams.js';

export interface Call {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  /** Text goes as it is, anything else as JSON. An async iterable goes piece by piece; a throw in it cuts the connection. */
  body?: unknown;
}

type Eventually<T> = T | Promise<T>;

/** For a handler that is never to answer. */
export const never = () => new Promise<never>(() => {});

/** A loopback server that logs each request in `calls`. A handler that throws cuts the connection. */
export async function serve(handler: (call: Call) => Eventually<Reply | void> = () => ({})) {
  const calls: Call[] = [];
  let open = 0;
  const server = createServer(async (request, response) => {
    open += 1;
    response.once('close', () => (open -= 1));
    try {
      const call = { method: request.method!, url: request.url!, headers: request.headers, body: await text(request) };
      calls.push(call);
      const { status = 200, headers, body = '' } = (await handler(call)) ?? {};
      response.writeHead(status, { 'content-type': 'application/json', ...headers });
      if (typeof body === 'string' || body instanceof Uint8Array) return void response.end(body);
      if (!(Symbol.asyncIterator in Object(body))) return void response.end(JSON.stringify(body));
      for await (const piece of body as AsyncIterable<string>) await new Promise((sent) => response.write(piece, sent));
      response.end();
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return {
    calls,
    /** The requests that are neither answered nor cut. */
    countOpen: () => open,
    url: `http://127.0.0.1:${port}`,
    /** After `close`, at the same URL. */
    reopen: () => once(server.listen(port, '127.0.0.1'), 'listening'),
    async close() {
      const closed = new Promise((done) => server.close(done));
      server.closeAllConnections();
      await closed;
    },
  };
}

export interface ChatRequest {
  model: string;
  messages: { role: string; content: string; tool_call_id?: string; tool_calls?: unknown[] }[];
  tools?: { function: { name: string; description?: string; parameters: unknown } }[];
  [setting: string]: unknown;
}

/**
 * A model behind the OpenAI chat-completions format. `answer` gives text, a `ModelAnswer`, or a raw `Reply` with a
 * `status`. By default it is the last message in angle brackets. Each call uses 10 + 5 tokens unless the answer says.
 */
export async function serveModel(
  answer: (request: ChatRequest, index: number) => Eventually<string | ModelAnswer | Reply> = ({ messages }) =>
    `<${messages.at(-1)?.content}>`,
) {
  const requests: ChatRequest[] = [];
  const server = await serve(async ({ body }) => {
    const request = JSON.parse(body);
    const index = requests.push(request) - 1;
    const given = await answer(request, index);
    if (typeof given === 'object' && 'status' in given) return given;
    const reply = typeof given === 'string' ? { text: given } : (given as ModelAnswer);
    return { headers: { 'content-type': 'text/event-stream' }, body: chatCompletionsStream(reply, index).join('') };
  });
  const provider = { type: 'openai-compatible' as const, base_url: `${server.url}/v1`, model: 'test-model' };
  return { ...server, requests, provider };
}
