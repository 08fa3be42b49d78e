import type { Site } from './dispatch.js';
import type { Settled } from './outcome.js';
import type { Attempt, LedgerEntry } from './state.js';

/** Notes that a step is about to have an effect, which must be undone even if no answer ever comes. */
export function openEntry({ step, scope, visit }: Site, attempt: Attempt): LedgerEntry | undefined {
  if (step.compensation === undefined || scope.compensating) return undefined;
  const { state } = scope.run;
  const entry: LedgerEntry = {
    visitKey: visit.key,
    idempotencyKey: attempt.idempotencyKey,
    undoStepId: step.compensation,
    value: attempt.input,
    confirmed: false,
    topStepId: state.body.at ?? step.id,
    topVisit: state.topVisitCount,
    itemVariables: [],
    locals: scope.locals,
  };
  state.ledger.push(entry);
  return entry;
}

/** Confirms the entry, keeps it for an uncertain failure, or drops it if the callee says that nothing happened. */
export function settleEntry(site: Site, attempt: Attempt, settled: Settled): void {
  const { step, scope, visit } = site;
  if (step.compensation === undefined || scope.compensating) return;
  const { ledger } = scope.run.state;
  const { sideEffect } = scope.run.handlerFor(step.type);
  const index = sideEffect ? ledger.findLastIndex((entry) => entry.visitKey === visit.key && !entry.confirmed) : -1;

  if (!settled.ok && !settled.uncertain) {
    if (index >= 0) ledger.splice(index, 1);
    return;
  }
  const entry = ledger[index] ?? (settled.ok ? openEntry(site, attempt) : undefined);
  if (!entry) return;
  entry.itemVariables = scope.variables
    .slice(0, -1)
    .map(({ values, results }) => ({ values: new Map(values), results: new Map(results) }));
  if (settled.ok) {
    entry.confirmed = true;
    entry.value = settled.output;
  }
}
