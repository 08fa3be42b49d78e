import { randomUUID } from 'node:crypto';
import type { CallEnvelope, CallResult, QuickRead, StepReply } from '../schemas/calls.js';
import type { Config } from '../schemas/config.js';
import type { MakeCall } from './call.js';

const QUICK_MS = 500;
const SLOW_FOR_MS = 30_000;
/** By then the ordinary activity has gone to another worker. */
const UNCLAIMED_MS = 5000;

/**
 * An HTTP read is first tried as a local activity, which needs no trip to the server. One that turns out slow goes on
 * while the run schedules an ordinary activity, which can be cancelled, and which takes it over by its ticket.
 */
export function quickReads({ connectors }: Config, makeCall: MakeCall<'connector'>) {
  const slowUntilMs = new Map(
    connectors.filter(({ type }) => type === 'http').map(({ name }) => [name.toLowerCase(), 0]),
  );
  const underWay = new Map<string, { result: Promise<CallResult<StepReply>>; aborter: AbortController }>();

  async function quickRead(envelope: CallEnvelope<'connector'>): Promise<QuickRead> {
    const name = envelope.request.connector.trim().toLowerCase();
    const fromMs = Date.now();
    if ((slowUntilMs.get(name) ?? Infinity) > fromMs) return {};
    const aborter = new AbortController();
    const result = makeCall(envelope, aborter.signal);
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<undefined>((resolve) => (timer = setTimeout(resolve, QUICK_MS, undefined)));
    const quick = await Promise.race([result, late]).finally(() => clearTimeout(timer));
    if (quick) return { result: quick, fromMs, toMs: Date.now() };

    slowUntilMs.set(name, Date.now() + SLOW_FOR_MS);
    const ticket = randomUUID();
    underWay.set(ticket, { result, aborter });
    setTimeout(() => underWay.delete(ticket) && aborter.abort(), UNCLAIMED_MS).unref();
    return { ticket };
  }

  const connector: MakeCall<'connector'> = ({ ticket = '', ...envelope }, signal) => {
    const read = underWay.get(ticket);
    if (!read || signal.aborted) return makeCall(envelope, signal);
    underWay.delete(ticket);
    signal.addEventListener('abort', () => read.aborter.abort(signal.reason));
    return read.result;
  };

  return { quickRead, connector };
}
