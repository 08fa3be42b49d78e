import { type CallEvidence, callSiteId } from '../schemas/admission.js';
import type { PlanStep } from '../schemas/plan.js';
import type { Effects } from './effects.js';

/** What the step's own plan holds for its call to a service. A plan that the run wrote holds nothing. */
export function evidenceFor({ state, ref }: Effects, step: PlanStep): CallEvidence | undefined {
  const { capability: selector, responseProjection: projection } = step;
  if (!selector) return undefined;
  const holdsStep = (steps: PlanStep[] = []): boolean =>
    steps.some(({ capability, children }) => capability === selector || holdsStep(children));
  // An undo may belong to a plan that has since been replaced.
  const { name, admission } = state.earlierPlans.find(({ steps }) => holdsStep(steps)) ?? state.plan;
  const site = { callSiteId: callSiteId(name, ref.declaredId, step.id !== ref.declaredId), selector, projection };
  if (!admission) return { ...site, proofs: [] };
  const { scope, mode, workflowId, revisionId, proofs } = admission;
  return {
    ...site,
    terms: { scope, mode, workflowId, revisionId },
    proofs: proofs.filter((proof) => proof.callSiteId === site.callSiteId),
    permitted: state.start.unattendedSites?.includes(site.callSiteId) || undefined,
  };
}
