// The rules of one lease, as its keeper applies them.
import type { LeaseRejection, LeaseReply, LeaseRequest } from '../schemas/signals.js';
import type { Host } from './host.js';

const LONGEST_QUEUE = 32;

type Request<Action> = Extract<LeaseRequest, { action: Action }>;

export interface LeaseState {
  holder?: { runId: string; requestId: string; token: string; generation: number; expiresAtMs: number };
  queue: (Request<'acquire'> & { giveUpAtMs: number })[];
  inbox: LeaseRequest[];
  /** The activity that sends a request may send it twice. */
  seen: string[];
}

export interface LockHost extends Pick<Host, 'now' | 'randomHex'> {
  nextGeneration(): Promise<number>;
  /** Whether the run was still there to hear it. */
  reply(request: LeaseRequest, value: LeaseReply): Promise<boolean>;
}

/** Lets time take effect, then serves the queue. */
export async function advance(state: LeaseState, host: LockHost): Promise<void> {
  if (state.holder && state.holder.expiresAtMs <= host.now()) state.holder = undefined;
  while (!state.holder) {
    const next = state.queue.shift();
    if (!next) break;
    await grant(state, host, next);
  }
  const late = state.queue.filter(({ giveUpAtMs }) => giveUpAtMs <= host.now());
  state.queue = state.queue.filter((waiter) => !late.includes(waiter));
  for (const waiter of late) await refuse(state, host, waiter, 'WaitTimeout');
}

export async function handle(state: LeaseState, host: LockHost, request: LeaseRequest): Promise<unknown> {
  const { holder } = state;
  if (request.action === 'abandon') return abandon(state, request);
  if (request.action === 'acquire') return acquire(state, host, request);
  if (holder?.runId !== request.runId || holder.token !== request.token || holder.generation !== request.generation) {
    return refuse(state, host, request, 'StaleHolder');
  }
  const { token, generation } = holder;
  if (request.action === 'release') {
    state.holder = undefined;
    return host.reply(request, { granted: true, token, generation });
  }
  holder.expiresAtMs = host.now() + request.ttlMs;
  return host.reply(request, { granted: true, token, generation, expiresAtMs: holder.expiresAtMs });
}

async function acquire(state: LeaseState, host: LockHost, request: Request<'acquire'>): Promise<unknown> {
  if (!state.holder) return grant(state, host, request);
  if (request.waitTimeoutMs === undefined) return refuse(state, host, request, 'LeaseBusy');
  if (state.queue.length >= LONGEST_QUEUE) return refuse(state, host, request, 'WaitQueueFull');
  return state.queue.push({ ...request, giveUpAtMs: host.now() + request.waitTimeoutMs });
}

function abandon(state: LeaseState, { runId, only }: Request<'abandon'>): void {
  const isGivenUp = (claim: { runId: string; requestId: string }) =>
    claim.runId === runId && (only ?? claim.requestId) === claim.requestId;
  if (state.holder && isGivenUp(state.holder)) state.holder = undefined;
  state.queue = state.queue.filter((waiter) => !isGivenUp(waiter));
}

async function grant(state: LeaseState, host: LockHost, request: Request<'acquire'>): Promise<void> {
  const generation = await host.nextGeneration();
  const terms = { token: host.randomHex(), generation, expiresAtMs: host.now() + request.ttlMs };
  if (await host.reply(request, { granted: true, ...terms }))
    state.holder = { runId: request.runId, requestId: request.requestId, ...terms };
}

function refuse(
  { holder }: LeaseState,
  host: LockHost,
  request: LeaseRequest,
  reason: LeaseRejection,
): Promise<boolean> {
  return host.reply(request, { granted: false, reason, holderRunId: holder?.runId });
}
