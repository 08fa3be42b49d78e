import {
  type CallToolResult,
  Client,
  ProtocolError,
  ProtocolErrorCode,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  type Tool,
} from '@modelcontextprotocol/client';
import { z } from 'zod';
import { CallError } from '../../schemas/calls.js';
import { replaceLongNumbers } from '../../schemas/exact-json.js';
import { messageOf } from '../../schemas/refusal.js';
import { fetchOutside } from '../proxy.js';
import type { ToolArguments } from '../tools/arguments.js';
import type { ToolContext } from '../tools/tool.js';
import { passingFaultOf, wasNotReached } from './faults.js';
import { textOf } from './result.js';
import { HttpTransport, ProcessTransport } from './transports.js';

/** Where a server is, with its credentials read. */
export type Endpoint =
  | { command: string; args: string[]; env: Record<string, string>; cwd: string }
  | { url: string; headers: Record<string, string> };

export interface McpResult {
  text: string;
  isError: boolean;
}

const SETUP_TIMEOUT_MS = 30_000;
const PING_TIMEOUT_MS = 1000;
/** The caller's signal carries the real timeout. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const MOST_PAGES = 1000;
/** A result may come both as text and as structured content, each escaped as JSON. */
const WIRE_OVERHEAD = 4;
/** A server that keeps no session, or whose stream has dropped, cannot announce a change to its tools. */
const LISTING_LIFE_MS = 60_000;
const CANNOT_ASK =
  'the tool asked its client for input (MCP elicitation or sampling), which Fermata does not give. ' +
  'Pass the value as an argument, asking a person in an earlier step if need be';

const jsonObject = z.record(z.string(), z.unknown());
/** The SDK's own schema refuses a whole list for one tool whose input is a union, or has a bound past 2^53. */
const pageSchema = z.object({
  tools: z.array(
    z.object({
      name: z.string(),
      description: z.string().optional(),
      inputSchema: jsonObject,
      outputSchema: jsonObject.optional(),
    }),
  ),
  nextCursor: z.string().nullish(),
});

/** One connection to an MCP server, from its handshake until either side goes away. */
export class McpSession {
  readonly #client: Client;
  #listing?: { tools: Promise<Tool[]>; staleAtMs: number };
  #probe?: Promise<boolean>;
  #calls = 0;
  closed = false;

  /**
   * `endpoint` is replaced before each use, so that a renewed token needs no new connection. `isStateless` speaks the
   * protocol as it is from the revision of 2026-07-28, which has no handshake and no ping.
   */
  constructor(
    public endpoint: Endpoint,
    private readonly isStateless: boolean,
  ) {
    const onChanged = () => void (this.#listing = undefined);
    this.#client = new Client(
      { name: 'fermata', version: '1' },
      {
        versionNegotiation: { mode: isStateless ? 'auto' : 'legacy' },
        listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged } },
        logger: {},
      },
    );
    // The option above is heeded only for a server that has promised such notifications.
    this.#client.setNotificationHandler('notifications/tools/list_changed', onChanged);
    this.#client.onclose = () => (this.closed = true);
    // The SDK reports a broken HTTP stream here, and would leave its call waiting until the timeout.
    this.#client.onerror = () => void (this.#calls > 0 && 'url' in this.endpoint && this.isAlive());
    this.#client.fallbackRequestHandler = () =>
      Promise.reject(new ProtocolError(ProtocolErrorCode.MethodNotFound, CANNOT_ASK));
  }

  /** Whether a server that failed to open has answered, and so may know only the stateless protocol. */
  static refusesHandshake(error: unknown): boolean {
    return error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 400);
  }

  async open(maxBytes: number): Promise<void> {
    const { endpoint } = this;
    const transport =
      'url' in endpoint
        ? new HttpTransport(new URL(endpoint.url), (url, init) => this.#fetch(url, init))
        : new ProcessTransport(endpoint, maxBytes * WIRE_OVERHEAD);
    await this.#client.connect(transport, { timeout: SETUP_TIMEOUT_MS });
  }

  /** Closes the session if the server has gone or forgotten it. One that is slow, busy or knows no ping is alive. */
  isAlive(): Promise<boolean> {
    return (this.#probe ??= this.#ping().finally(() => (this.#probe = undefined)));
  }

  get version(): string | undefined {
    return this.#client.getServerVersion()?.version;
  }

  get knownTools(): Promise<Tool[]> | undefined {
    return this.#listing && Date.now() < this.#listing.staleAtMs ? this.#listing.tools : undefined;
  }

  tools(): Promise<Tool[]> {
    const known = this.knownTools;
    if (known) return known;
    const tools = this.#listTools().catch((error: unknown) => {
      this.#listing = undefined;
      throw error;
    });
    this.#listing = { tools, staleAtMs: Date.now() + LISTING_LIFE_MS };
    return tools;
  }

  async call(name: string, args: ToolArguments, context: ToolContext): Promise<McpResult> {
    const outcome = await this.#send(name, args, context);
    const isError = typeof outcome === 'string' || outcome.isError === true;
    const text = typeof outcome === 'string' ? outcome : await textOf(outcome, context);
    // A server that knows Fermata cannot be asked says so in words of its own.
    const wantsInput = isError && /elicit/i.test(text) && !text.includes(CANNOT_ASK);
    return { text: wantsInput ? `${CANNOT_ASK}. The server said: ${text}` : text, isError };
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.#client.close();
  }

  /** The result, or the text of the server's refusal. */
  async #send(name: string, args: ToolArguments, context: ToolContext): Promise<CallToolResult | string> {
    const { signal, idempotencyKey, onProgress } = context;
    const params = { name, arguments: args, _meta: { idempotencyKey } };
    // The stateless protocol repeats some arguments as headers, as the input schema says. Results are not checked here.
    const listed = this.isStateless ? (await this.tools()).find((tool) => tool.name === name) : undefined;
    const toolDefinition = { name, inputSchema: listed?.inputSchema ?? { type: 'object' as const } };
    this.#calls++;
    try {
      return await this.#client.callTool(params, {
        signal,
        timeout: LONGEST_TIMER_MS,
        onprogress: onProgress,
        toolDefinition,
      });
    } catch (cause) {
      const message = messageOf(cause);
      if (asksForInput(cause)) return CANNOT_ASK;
      if (cause instanceof ProtocolError && !this.closed) return message;
      if (wasNotReached(cause)) throw new CallError({ code: 'MCP_UNAVAILABLE', message, passing: 'always' }, { cause });
      const status = cause instanceof SdkHttpError ? cause.status : 0;
      if (status >= 300 && status < 500) throw new CallError({ code: 'MCP_UNAVAILABLE', message }, { cause });
      const lost = `the MCP server gave no answer, and may have run the tool: ${message}`;
      throw new CallError(
        { code: 'tool_outcome_unknown', message: lost, uncertain: true, passing: 'ifRepeatable' },
        { cause },
      );
    } finally {
      this.#calls--;
    }
  }

  async #ping(): Promise<boolean> {
    const options = { timeout: PING_TIMEOUT_MS };
    try {
      await (this.isStateless ? this.#client.discover(options) : this.#client.ping(options));
    } catch (error) {
      const isSlow = error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
      const isGone =
        error instanceof SdkHttpError
          ? [400, 404].includes(error.status)
          : !isSlow && !(error instanceof ProtocolError);
      if (isGone) await this.close();
    }
    return !this.closed;
  }

  async #listTools(): Promise<Tool[]> {
    const pages: unknown[][] = [];
    let cursor: string | undefined;
    do {
      if (pages.length === MOST_PAGES) throw new Error(`its list of tools has more than ${MOST_PAGES} pages`);
      const page = await this.#client
        .request({ method: 'tools/list', params: { cursor } }, pageSchema, { timeout: SETUP_TIMEOUT_MS })
        .catch((cause: unknown) => {
          if (!('url' in this.endpoint) || (cause instanceof ProtocolError && !this.closed)) throw cause;
          const failure = { code: 'TOOL_UNAVAILABLE', message: messageOf(cause), passing: passingFaultOf(cause) };
          throw new CallError(failure, { cause });
        });
      pages.push(page.tools);
      cursor = page.nextCursor ?? undefined;
    } while (cursor);
    // Runs store these schemas, and a bound such as 2^63 serves as well when rounded.
    return replaceLongNumbers(pages.flat(), Number) as Tool[];
  }

  #fetch(url: string | URL, init?: RequestInit): Promise<Response> {
    const headers = new Headers('url' in this.endpoint ? this.endpoint.headers : {});
    new Headers(init?.headers).forEach((value, name) => headers.set(name, value));
    return fetchOutside(url, { ...init, headers });
  }
}

function asksForInput(error: unknown): boolean {
  if (error instanceof SdkError) return error.code === SdkErrorCode.CapabilityNotSupported;
  const codes: number[] = [ProtocolErrorCode.UrlElicitationRequired, ProtocolErrorCode.MissingRequiredClientCapability];
  return error instanceof ProtocolError && codes.includes(error.code);
}
