import { lower } from '../../language/text.js';
import { waitSignalSchema } from '../../schemas/steps/human.js';
import type { Effects } from '../effects.js';
import { fail, passOn, succeed, TIMEOUT } from '../outcome.js';
import { defineStep } from '../step-handler.js';
import { ask } from '../waits.js';

const SHORTEST_WAIT_MS = 100;

export const waitSignal = defineStep(
  waitSignalSchema,
  async ({ params, effects }) => {
    const signalName = lower(params.signalName);
    const writtenMs = params.timeoutMs || (params.timeoutSeconds ?? 0) * 1000;
    const timeoutMs = writtenMs > 0 ? Math.max(SHORTEST_WAIT_MS, writtenMs) : undefined;

    const early = effects.remember('early', () => takeBuffered(effects, signalName) ?? null);
    const signal = early ?? (await ask(effects, { kind: 'wait_signal', prompt: params.prompt, signalName, timeoutMs }));
    if (!signal) return fail(TIMEOUT, `signal '${signalName}' timed out after ${timeoutMs}ms`);
    return signal.payload ? succeed(signal.payload) : passOn();
  },
  { ownsTimeout: true },
);

/** A signal that came before the step did; one addressed to the step is preferred. */
function takeBuffered({ state, host, ref }: Effects, signalName: string) {
  const live = state.bufferedSignals.filter(
    (signal) => signal.signalName === signalName && signal.expiresAtMs > host.now(),
  );
  const taken = [ref.stepId, ref.declaredId, undefined]
    .map((stepId) => live.find((signal) => signal.stepId === stepId))
    .find(Boolean);
  state.bufferedSignals = state.bufferedSignals.filter((signal) => signal !== taken);
  return taken;
}
