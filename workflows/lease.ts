import {
  condition,
  continueAsNew,
  defineSignal,
  getExternalWorkflowHandle,
  setHandler,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import {
  DELIVER_SIGNAL,
  LEASE_SIGNAL,
  type Delivery,
  type LeaseRejection,
  type LeaseReply,
  type LeaseRequest,
} from '../schemas/signals.js';
import { bookkeep } from './activities.js';

const LONGEST_QUEUE = 32;
const REMEMBERED_REQUESTS = 200;
const LONGEST_HISTORY = 2000;

type Request<Action> = Extract<LeaseRequest, { action: Action }>;

interface LeaseState {
  holder?: { runId: string; requestId: string; token: string; generation: number; expiresAtMs: number };
  queue: (Request<'acquire'> & { giveUpAtMs: number })[];
  inbox: LeaseRequest[];
  /** The activity that sends a request may send it twice. */
  seen: string[];
}

/** One lock. It runs while the lock is held or wanted; generations outlast it in the store. */
export async function lease(state: LeaseState = { queue: [], inbox: [], seen: [] }): Promise<void> {
  setHandler(defineSignal<[LeaseRequest | undefined]>(LEASE_SIGNAL), (request) => {
    if (typeof request?.requestId !== 'string') return;
    if (request.action !== 'abandon' && state.seen.includes(request.requestId)) return;
    state.seen = [...state.seen.slice(-REMEMBERED_REQUESTS), request.requestId];
    state.inbox.push(request);
  });

  for (;;) {
    await advance(state);
    const request = state.inbox.shift();
    if (request) {
      await handle(state, request);
    } else if (!state.holder) {
      return;
    } else {
      const dueAtMs = Math.min(state.holder.expiresAtMs, ...state.queue.map(({ giveUpAtMs }) => giveUpAtMs));
      await condition(() => state.inbox.length > 0, Math.max(1, dueAtMs - Date.now()), { summary: 'lease expiry' });
    }
    if (workflowInfo().historyLength > LONGEST_HISTORY) await continueAsNew<typeof lease>(state);
  }
}

/** Lets time take effect, then serves the queue. */
async function advance(state: LeaseState): Promise<void> {
  if (state.holder && state.holder.expiresAtMs <= Date.now()) state.holder = undefined;
  while (!state.holder) {
    const next = state.queue.shift();
    if (!next) break;
    await grant(state, next);
  }
  const late = state.queue.filter(({ giveUpAtMs }) => giveUpAtMs <= Date.now());
  state.queue = state.queue.filter((waiter) => !late.includes(waiter));
  for (const waiter of late) await refuse(state, waiter, 'WaitTimeout');
}

async function handle(state: LeaseState, request: LeaseRequest): Promise<unknown> {
  const { holder } = state;
  if (request.action === 'abandon') return abandon(state, request);
  if (request.action === 'acquire') return acquire(state, request);
  if (holder?.runId !== request.runId || holder.token !== request.token || holder.generation !== request.generation) {
    return refuse(state, request, 'StaleHolder');
  }
  const { token, generation } = holder;
  if (request.action === 'release') {
    state.holder = undefined;
    return reply(request, { granted: true, token, generation });
  }
  holder.expiresAtMs = Date.now() + request.ttlMs;
  return reply(request, { granted: true, token, generation, expiresAtMs: holder.expiresAtMs });
}

async function acquire(state: LeaseState, request: Request<'acquire'>): Promise<unknown> {
  if (!state.holder) return grant(state, request);
  if (request.waitTimeoutMs === undefined) return refuse(state, request, 'LeaseBusy');
  if (state.queue.length >= LONGEST_QUEUE) return refuse(state, request, 'WaitQueueFull');
  return state.queue.push({ ...request, giveUpAtMs: Date.now() + request.waitTimeoutMs });
}

function abandon(state: LeaseState, { runId, only }: Request<'abandon'>): void {
  const isGivenUp = (claim: { runId: string; requestId: string }) =>
    claim.runId === runId && (only ?? claim.requestId) === claim.requestId;
  if (state.holder && isGivenUp(state.holder)) state.holder = undefined;
  state.queue = state.queue.filter((waiter) => !isGivenUp(waiter));
}

async function grant(state: LeaseState, request: Request<'acquire'>): Promise<void> {
  const generation = await bookkeep<number>('nextLeaseGeneration', workflowInfo().workflowId);
  const terms = { token: uuid4().replaceAll('-', ''), generation, expiresAtMs: Date.now() + request.ttlMs };
  if (await reply(request, { granted: true, ...terms }))
    state.holder = { runId: request.runId, requestId: request.requestId, ...terms };
}

function refuse({ holder }: LeaseState, request: LeaseRequest, reason: LeaseRejection): Promise<boolean> {
  return reply(request, { granted: false, reason, holderRunId: holder?.runId });
}

/** Whether the run was still there to hear it. */
function reply({ runId, requestId }: LeaseRequest, value: LeaseReply): Promise<boolean> {
  const delivery: Delivery = { key: requestId, value };
  return getExternalWorkflowHandle(runId)
    .signal(DELIVER_SIGNAL, delivery)
    .then(
      () => true,
      () => false,
    );
}
