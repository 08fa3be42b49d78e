import { lower } from '../../language/text.js';
import type { LeaseReply, LeaseRequest } from '../../schemas/signals.js';
import { leaseSchema } from '../../schemas/steps/integration.js';
import type { ParamsOf } from '../../schemas/steps/parameter.js';
import type { Effects } from '../effects.js';
import { cancelled, fail, StepError, succeed } from '../outcome.js';
import { defineStep } from '../step-handler.js';

type Params = ParamsOf<typeof leaseSchema.parameters>;

const EXPLANATIONS = {
  LeaseBusy: 'it is held',
  WaitQueueFull: 'its queue is full',
  WaitTimeout: 'it did not come free in time',
  StaleHolder: 'this run does not hold it with that token and generation',
  InvalidRequest: 'the request lacks a key, a token or a generation',
};

export const lease = defineStep(leaseSchema, async ({ params, effects }) => {
  const key = lower(params.key);
  const operation = params.action.charAt(0).toUpperCase() + params.action.slice(1);
  const request = requestFrom(params, {
    requestId: effects.remember('request', () => effects.host.randomHex()),
    runId: effects.state.start.run.runId,
  });
  const reply: LeaseReply =
    key && request ? await send(effects, key, request) : { granted: false, reason: 'InvalidRequest' };

  if (!reply.granted) {
    const { reason, holderRunId } = reply;
    const holder: Record<string, string> =
      holderRunId === undefined ? {} : { 'lease.current_holder_run_id': holderRunId };
    const annotations = { 'lease.key': key, 'lease.operation': operation, 'lease.rejection_reason': reason, ...holder };
    return fail('LEASE_REJECTED', `cannot ${params.action} lease '${key}': ${reason}: ${EXPLANATIONS[reason]}`, {
      annotations,
    });
  }
  const expiry: Record<string, string> =
    reply.expiresAtMs === undefined ? {} : { 'lease.expires_at_unix_ms': String(reply.expiresAtMs) };
  const annotations = {
    'lease.key': key,
    'lease.holder_token': reply.token,
    'lease.generation': String(reply.generation),
    ...expiry,
  };
  return succeed(reply.token, {
    annotations,
    assignTo: params.action === 'acquire' ? params.tokenVariable : undefined,
  });
});

function requestFrom(params: Params, ids: { requestId: string; runId: string }): LeaseRequest | undefined {
  const { action, ttlMs, token, generation } = params;
  if (action === 'acquire')
    return { ...ids, action, ttlMs, waitTimeoutMs: params.onConflict === 'wait' ? params.waitTimeoutMs : undefined };
  if (token === undefined || generation === undefined) return undefined;
  if (action === 'renew') return { ...ids, action, token, generation, ttlMs };
  return action === 'release' ? { ...ids, action, token, generation } : undefined;
}

async function send(effects: Effects, key: string, request: LeaseRequest): Promise<LeaseReply> {
  const { deliveries } = effects.state;
  const { requestId, runId } = request;
  if (!deliveries.has(requestId)) deliveries.set(requestId, null);
  try {
    await effects.once('sent', () => effects.call('lease', { key, request }, { uncancellable: true }));
    await effects.host.until(() => deliveries.get(requestId) !== null || effects.isCancelled());
    if (!effects.isCancelled()) return deliveries.get(requestId) as LeaseReply;

    const withdrawal = { action: 'abandon', only: requestId, requestId: `${requestId}:abandon`, runId } as const;
    await effects.call('lease', { key, request: withdrawal }, { uncancellable: true });
    throw new StepError(cancelled());
  } finally {
    deliveries.delete(requestId);
  }
}
