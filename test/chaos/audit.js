// Judges a chaos run by what the counting server saw and how each run ended.

const PAID = ['reserve', 'enter', 'charge', 'leave'];
const UNDOES = { unreserve: 'reserve', refund: 'charge', unpack: 'pack' };

/** The calls that an order must cause, in order. */
export const STEPS = {
  shipped: [...PAID, 'pack', 'ship'],
  rejected: [...PAID, 'refund', 'unreserve'],
  unshippable: [...PAID, 'pack', 'ship', 'unpack', 'refund', 'unreserve'],
};

export const NOTES = ['note-1', 'note-2', 'note-3'];
const BINS = ['a1', 'a2', 'b1', 'b2'];

const count = (items, holds) => items.filter(holds).length;
const undoneBy = (step) => UNDOES[step] ?? (step.startsWith('free-') ? step.replace('free', 'hold') : undefined);

/** The calls that a run must cause, in stages. Within a stage they may come in any order. */
function stagesOf({ workflow = 'order', fate }) {
  const each = (verb) => BINS.map((bin) => `${verb}-${bin}`);
  // Idempotent writes in a row are recorded together, so they may repeat together, but not after the next plain write.
  if (workflow === 'sync') return [['open', ...each('tag')], ['report']];
  if (workflow === 'brief') return [['open', 'tag-a1', 'close']];
  if (workflow !== 'batch') return (workflow === 'agent' ? NOTES : STEPS[fate]).map((step) => [step]);
  return [each('hold'), ['ship'], ...(fate === 'unshippable' ? [each('free')] : [])];
}

const mustFail = ({ workflow = 'order', fate }) =>
  workflow === 'order' ? fate !== 'shipped' : workflow === 'batch' && fate === 'unshippable';

/**
 * `orders` are `{id, workflow, fate, run, inTemporal}`. Every count under `violations` must be 0. In the spans of `thaws`, a frozen
 * worker may send late what has been sent since: it must have its first key, but may be out of turn.
 */
export function audit(orders, calls, thaws = []) {
  const histories = orders.map((order) => {
    const own = calls.filter((call) => call.order === order.id);
    const first = (step) => own.find((call) => call.step === step);
    const stages = stagesOf(order);
    const stageOf = ({ step }) => stages.findIndex((stage) => stage.includes(step));
    return { own, first, stages, stageOf, firsts: own.filter((call) => call === first(call.step)) };
  });
  const callsWhere = (holds) =>
    histories.flatMap((history) => history.own.filter((call, index) => holds(call, history, index)));
  const isRepeat = (call, { first }) => call !== first(call.step);
  const outOfTurn = callsWhere(
    (call, history, index) =>
      isRepeat(call, history) &&
      history.own.slice(0, index).some((other) => history.stageOf(other) > history.stageOf(call)),
  );
  const late = outOfTurn.filter(({ at }) => thaws.some(({ from, to }) => from <= at && at <= to));
  const stepsByKey = new Map();
  for (const { key, order, step } of calls)
    stepsByKey.set(key, (stepsByKey.get(key) ?? new Set()).add(`${order} ${step}`));
  const notAsDue = orders.filter((order) => !hasEndedAsDue(order));

  return {
    runs: orders.length,
    version2Runs: count(orders, ({ version }) => version === 2),
    agentRuns: count(orders, ({ workflow }) => workflow === 'agent'),
    nestedFanOutRuns: count(orders, ({ workflow }) => workflow === 'batch'),
    idempotentRuns: count(orders, ({ workflow }) => workflow === 'sync' || workflow === 'brief'),
    failedRuns: count(orders, mustFail),
    calls: calls.length,
    repeatedCalls: callsWhere(isRepeat).length,
    lateRepeatsAfterFreeze: late.length,
    undoneEffects: callsWhere((call, history) => undoneBy(call.step) && !isRepeat(call, history)).length,
    leaseGrants: count(histories, ({ first }) => first('enter')),
    violations: {
      runsNotEndedAsDue: notAsDue.length,
      runsEndedOtherwiseInTemporal: count(orders, ({ run, inTemporal }) => inTemporal && inTemporal !== run?.status),
      repeatsWithAnotherKey: callsWhere((call, { first }) => call.key !== first(call.step).key).length,
      keysSharedBySteps: count([...stepsByKey.values()], (steps) => steps.size > 1),
      repeatsAfterNextStep: outOfTurn.length - late.length,
      runsWithWrongCalls: count(histories, ({ stages, stageOf, firsts }) => {
        const due = stages.flatMap((stage, index) => stage.map(() => index));
        return firsts.map(stageOf).join() !== due.join();
      }),
      undosWithWrongKey: callsWhere(
        ({ step, key }, { first }) => undoneBy(step) && key !== `${first(undoneBy(step))?.key}:undo`,
      ).length,
      secondLeaseHolders: secondHolders(calls.filter((call) => !late.includes(call))),
    },
    notAsDue: notAsDue
      .slice(0, 5)
      .map(({ id, run }) => ({ id, runId: run?.runId, status: run?.status, error: run?.error })),
  };
}

/** A run that must fail must do so where its fate says, and not by a fault. */
function hasEndedAsDue(order) {
  const { run, fate } = order;
  if (!mustFail(order)) return run?.status === 'completed';
  const stepId = fate === 'rejected' ? 'manager' : 'ship';
  return run?.status === 'failed' && run.sagaStatus === 'COMPENSATED_FAILED' && run.error.stepId === stepId;
}

/** The calls made under an account's lease must come one order after another, never interleaved. */
function secondHolders(calls) {
  const latest = new Map();
  return count(
    calls.filter(({ step }) => ['enter', 'charge', 'leave'].includes(step)),
    (call) => {
      const previous = latest.get(call.account);
      latest.set(call.account, call);
      return (
        previous !== undefined && previous.order !== call.order && (previous.step !== 'leave' || call.step !== 'enter')
      );
    },
  );
}
