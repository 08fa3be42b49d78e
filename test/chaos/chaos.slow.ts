import { expect, test } from '@jest/globals';
import { built, scratch } from '../support/temporal.js';
import { audit, STEPS } from './audit.js';

const NO_VIOLATIONS = {
  runsNotEndedAsDue: 0,
  runsEndedOtherwiseInTemporal: 0,
  repeatsWithAnotherKey: 0,
  keysSharedBySteps: 0,
  repeatsAfterNextStep: 0,
  runsWithWrongCalls: 0,
  undosWithWrongKey: 0,
  secondLeaseHolders: 0,
};

test('sagas, agents and fan-outs keep every promise while a worker, the gateway and Temporal are killed', async () => {
  await built();
  const { chaos } = await import('./chaos.js');
  const report = await chaos(scratch(), { seed: 1, runs: 24, faults: ['worker', 'gateway', 'temporal'] });

  expect(report).toMatchObject({
    errors: [],
    violations: NO_VIOLATIONS,
    faults: { worker: 1, gateway: 1, temporal: 1 },
  });
  expect(report.repeatedCalls).toBeGreaterThan(0);
  expect(report.undoneEffects).toBeGreaterThan(0);
}, 200_000);

const KEYS = { refund: 'charge:undo', unreserve: 'reserve:undo' };
const callsOf = (order) =>
  STEPS.rejected.map((step) => ({ order, account: 0, step, key: order + (KEYS[step] ?? step) }));
const [first, second] = [callsOf(0), callsOf(1)];
const run = { status: 'failed', sagaStatus: 'COMPENSATED_FAILED', error: { stepId: 'manager' } };

test.each([
  ['runsNotEndedAsDue', first, { status: 'running' }],
  ['runsNotEndedAsDue', first, { ...run, error: { stepId: 'charge' } }],
  ['runsEndedOtherwiseInTemporal', first, run, 'completed'],
  ['repeatsWithAnotherKey', first.toSpliced(1, 0, { ...first[0], key: 'new' }), run],
  ['keysSharedBySteps', first.with(1, { ...first[1], key: first[3].key }), run],
  ['repeatsAfterNextStep', first.toSpliced(2, 0, { ...first[0] }), run],
  ['runsWithWrongCalls', [...first.slice(0, 4), first[5], first[4]], run],
  ['undosWithWrongKey', first.with(4, { ...first[4], key: 'other' }), run],
  ['secondLeaseHolders', first.toSpliced(3, 0, second[1]), run],
])('the audit finds %s', (...[violation, calls, run, inTemporal]) => {
  const { violations } = audit([{ id: 0, fate: 'rejected', run, inTemporal }], calls);
  expect(Object.keys(violations).filter((name) => violations[name] > 0)).toEqual([violation]);
});

test('the audit lets the calls of a fan-out come in any order, and finds an effect that was left standing', () => {
  const holds = ['b2', 'a1', 'b1', 'a2'].map((bin) => ({ order: 0, step: `hold-${bin}`, key: bin }));
  const frees = holds.map(({ step, key }) => ({ order: 0, step: step.replace('hold', 'free'), key: `${key}:undo` }));
  const calls = [...holds, { order: 0, step: 'ship', key: 'ship' }, ...frees];
  const orders = [{ id: 0, workflow: 'batch', fate: 'unshippable', run: { ...run, error: { stepId: 'ship' } } }];
  expect(audit(orders, calls).violations).toEqual(NO_VIOLATIONS);
  expect(audit(orders, calls.slice(0, -1)).violations.runsWithWrongCalls).toBe(1);
});
