import type { Plan, PlanStep } from '../../schemas/plan.js';
import type { Surroundings } from './finding.js';
import { reroutes } from './refs.js';

/** Why something is not pure. `isCertain` is false when a tool or a child could not be looked at. */
export interface Impurity {
  reason: string;
  isCertain: boolean;
}

const because = (reason: string, isCertain = true): Impurity => ({ reason, isCertain });

/** Judges steps and workflows, each workflow once. Both methods give nothing for what is pure. */
export class Purity {
  readonly #verdicts = new Map<Plan, Impurity | undefined>();

  constructor(private readonly surroundings: Surroundings) {}

  ofWorkflow(plan: Plan): Impurity | undefined {
    if (plan.pure === false) return because("it says 'pure: false'");
    if (this.#verdicts.has(plan)) return this.#verdicts.get(plan);
    this.#verdicts.set(plan, because('it calls itself'));
    const found = plan.steps.flatMap((step) => {
      const impurity = reroutes(step)
        ? because("it has 'next', 'on_error' or 'compensation'")
        : this.ofStep(step, plan);
      return impurity ? { ...impurity, reason: `step '${step.id}' is not pure: ${impurity.reason}` } : [];
    });
    const verdict = found.find(({ isCertain }) => isCertain) ?? found[0];
    this.#verdicts.set(plan, verdict);
    return verdict;
  }

  ofStep({ type, typed }: PlanStep, plan: Plan): Impurity | undefined {
    if (!typed) return because(`'${type}' is not a typed step`);
    if (typed.pure === false) return because("it says 'pure: false'");
    if (typed.type === 'transform') return undefined;
    if (typed.type === 'llm') return because('it asks a model');
    if (typed.type === 'workflow') {
      const child = this.surroundings.findWorkflow?.(plan, typed.name);
      const impurity = child ? this.ofWorkflow(child) : because('it was not found', false);
      return impurity && { ...impurity, reason: `the workflow '${typed.name}' is not pure` };
    }
    const found = this.surroundings.tools.get(typed.tool);
    if (!found || !('tool' in found)) return because(`the tool '${typed.tool}' was not found`, false);
    const { pure, version, needsApproval } = found.tool;
    if (!pure) return because(`the tool '${typed.tool}' is not marked pure`);
    if (needsApproval) return because(`the tool '${typed.tool}' needs approval`);
    return version ? undefined : because(`the tool '${typed.tool}' has no version`);
  }
}
