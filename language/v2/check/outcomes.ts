// Some keys turn a failure into a field of the step's value. If nothing reads that field, the run goes on as if all were
// well. A step's value is read by an expression, or by being the value of the list that it ends, and so on outwards.
import type { PlanStep, V2Step } from '../../../schemas/plan.js';
import type { Expression, Template } from '../../../schemas/v2/expression.js';
import type { Block } from '../../../schemas/v2/plan.js';
import type { Type } from '../../../schemas/v2/type.js';
import { fieldOf, holds } from '../../cel/types.js';
import type { Finding, Walk } from './site.js';

interface Outcome {
  step: PlanStep;
  key: string;
  field: string;
  /** What would go unnoticed. */
  risk: string;
  /** Where the field is in the value of the step that now carries it. Empty if any reading of that value will do. */
  path: string[];
}

function ownOutcomes(v2: V2Step): Pick<Outcome, 'key' | 'field' | 'risk'>[] {
  const approval = v2.kind === 'approval' ? v2 : undefined;
  return [
    approval?.onReject && { key: 'on_reject', field: 'approved', risk: 'a no would count as a yes' },
    approval?.editType && approval.value && { key: 'edit', field: 'value', risk: "the approver's edit would be lost" },
    v2.kind === 'each' &&
      v2.onItemError && { key: 'on_item_error', field: 'failures', risk: 'failed items would vanish' },
    v2.kind === 'repeat' &&
      v2.onMax && { key: 'on_max', field: 'exhausted', risk: 'a loop cut short would pass for done' },
  ].filter((outcome) => typeof outcome === 'object');
}

/** Whether any expression names the field, or a value that has it leaves the run's expressions whole. */
function isEverUsed({ uses, results }: Pick<Walk, 'uses' | 'results'>, field: string): boolean {
  const named = new RegExp(`\\b${field}\\b`);
  const hasIt = (type: Type) => holds(type, (part) => part.kind === 'object' && fieldOf(part, field) !== undefined);
  const mayHaveIt = (type: Type) => type.kind === 'any' || hasIt(type);
  return (
    results.some(({ type }) => mayHaveIt(type)) ||
    uses.some(
      ({ template, handsOn }) =>
        handsOn.some(hasIt) || expressionsOf(template).some(({ source }) => named.test(source)),
    )
  );
}

const expressionsOf = (template: Template): Expression[] =>
  template.kind === 'expression'
    ? [template.expression]
    : template.kind === 'text'
      ? template.parts.filter((part) => typeof part !== 'string')
      : [];

export function unreadOutcomes(walk: Walk): Finding[] {
  const { plan, reads, faulty } = walk;
  const readsOf = new Map<string, string[][]>();
  for (const [name = '', ...path] of reads) if (!readsOf.get(name)?.push(path)) readsOf.set(name, [path]);
  const used = new Map<string, boolean>();
  const isUsed = (field: string) => used.get(field) ?? used.set(field, isEverUsed(walk, field)).get(field);
  // To read a value that holds the field, as `each` reads a list of approvals, is not yet to read the field.
  const isRead = (id: string, { path, field }: Outcome) =>
    (readsOf.get(id)?.some((read) => read.every((key, depth) => depth >= path.length || key === path[depth])) &&
      isUsed(field)) ||
    faulty.some((text) => text.includes(id) || text.includes(field));
  const unread: Outcome[] = [];

  /** Gives the outcomes that the list's value carries out of it. */
  function ofBlock({ steps, output }: Block<PlanStep>): Outcome[] {
    return steps.flatMap((step, index) => {
      const open = ofStep(step).filter((outcome) => !isRead(step.id, outcome));
      if (index === steps.length - 1 && !output) return open;
      unread.push(...open);
      return [];
    });
  }

  function ofStep(step: PlanStep): Outcome[] {
    const { v2 } = step;
    if (!v2) return [];
    if (v2.undo) ofStep(v2.undo);
    const own = ownOutcomes(v2).map((outcome) => ({ ...outcome, step, path: [outcome.field] }));
    return [...own, ...ofBody(v2), ...(v2.onError ? ofBlock(v2.onError) : [])];
  }

  function ofBody(v2: V2Step): Outcome[] {
    const under = (outcomes: Outcome[], ...keys: string[]) =>
      outcomes.map((o) => ({ ...o, path: [...keys, ...o.path] }));
    switch (v2.kind) {
      case 'group':
        return ofBlock(v2);
      case 'choose':
        return v2.cases.flatMap(ofBlock);
      case 'parallel':
        return v2.steps.flatMap((step) => under(ofBlock({ steps: [step] }), ...(v2.first ? [] : [step.id])));
      case 'each':
        return ofBlock(v2).map((outcome) => ({ ...outcome, path: v2.onItemError ? ['results'] : [] }));
      case 'repeat':
        return under(ofBlock({ steps: v2.steps, output: v2.output ?? v2.collect }), ...(v2.onMax ? ['value'] : []));
      default:
        return [];
    }
  }

  ofBlock({ steps: plan.steps, output: plan.v2?.output });
  return unread.map(({ step, key, field, risk }) => ({
    code: 'unread_outcome',
    step,
    field: [key],
    isAboutKey: true,
    message: `Nothing reads '${step.id}.${field}', so ${risk}`,
    hint: `Read \${{ ${step.id}.${field} }} in a later step or in 'output', or remove '${key}'.`,
  }));
}

/** A no that only the run's result tells of has stopped nothing. */
export function unheededRejections(walk: Walk, writes: (step: PlanStep) => boolean): Finding[] {
  const { steps } = walk.plan;
  const at = steps.findIndex(({ v2 }) => v2?.kind === 'approval' && v2.onReject);
  const [step, write] = at < 0 ? [] : [steps[at], steps.slice(at + 1).find(writes)];
  const ofSteps = { uses: walk.uses.filter((use) => use.step), results: [] };
  if (!step || !write || walk.faulty.length > 0 || isEverUsed(ofSteps, 'approved')) return [];
  const message = `No step reads '${step.id}.approved', so '${write.id}' writes after a no as after a yes`;
  const hint = `Give '${write.id}' the key if: \${{ ${step.id}.approved }}, or remove 'on_reject'.`;
  return [{ code: 'unread_outcome', step, field: ['on_reject'], isAboutKey: true, message, hint, isWarning: true }];
}
