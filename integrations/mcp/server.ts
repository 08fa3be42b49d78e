import { CallError } from '../../schemas/calls.js';
import { messageOf } from '../../schemas/refusal.js';
import type { CallContext } from '../call-context.js';
import { passingFaultOf } from './faults.js';
import type { Endpoint, McpSession } from './session.js';

/** An MCP server that all calls share. It is connected when first needed, and again after it has gone. */
export class McpServer {
  #session?: McpSession;
  #opening?: Promise<McpSession>;
  #isShut = false;

  constructor(
    private readonly name: string,
    private readonly maxBytes: number,
    private readonly locate: (context: CallContext) => Promise<Endpoint>,
    private readonly isWaitedFor: boolean,
  ) {}

  /** As the server gave it in its handshake. */
  get version(): string | undefined {
    return this.#session?.version;
  }

  async tools(context: CallContext) {
    const known = this.#session?.closed === false && !this.#opening ? this.#session.knownTools : undefined;
    return known ?? (await this.connect(context)).tools();
  }

  /** A call is sent once and never again, so a restart has to be noticed first: a session in use is pinged. */
  async connect(context: CallContext): Promise<McpSession> {
    const endpoint = await this.locate(context);
    const session = this.#session;
    if (session && !session.closed && !this.#opening) {
      session.endpoint = endpoint;
      if (await session.isAlive()) return session;
    }
    if (this.#session !== session && this.#session?.closed === false && !this.#opening) return this.#session;
    return (this.#opening ??= this.#open(endpoint).finally(() => (this.#opening = undefined)));
  }

  async close(): Promise<void> {
    this.#isShut = true;
    await this.#session?.close();
  }

  /** The handshake comes first, since a server of an older revision may not survive a request that it does not know. */
  async #open(endpoint: Endpoint, isStateless = false): Promise<McpSession> {
    const { McpSession } = await import('./session.js');
    const session = (this.#session = new McpSession(endpoint, isStateless));
    try {
      if (this.#isShut) throw new Error('the worker is shutting down');
      await session.open(this.maxBytes);
      return session;
    } catch (cause) {
      await session.close();
      if (!isStateless && McpSession.refusesHandshake(cause)) return this.#open(endpoint, true);
      const reason = messageOf((cause as Error).cause ?? cause);
      const advice = 'command' in endpoint ? `; run \`${endpoint.command}\` by hand to see what it prints` : '';
      const message = `cannot connect to the MCP server '${this.name}': ${reason}${advice}`;
      // A program that does not start is seldom a passing fault, so it is one only where it has been told to be.
      const passing = 'url' in endpoint || this.isWaitedFor ? passingFaultOf(cause) : undefined;
      throw new CallError({ code: 'MCP_UNAVAILABLE', message, passing }, { cause });
    }
  }
}
