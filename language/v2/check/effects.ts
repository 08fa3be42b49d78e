// Writes that a retry would repeat, that a race would abandon, or that a rollback would leave standing.
import { isSafeMethod } from '../../../schemas/capability.js';
import { allSteps, innerSteps, type Plan, type PlanStep } from '../../../schemas/plan.js';
import { type Surroundings, toolOf } from '../../typed/finding.js';
import { looksLikeWrite } from '../sql.js';
import { itemsOf, literalText } from '../templates.js';
import type { Finding } from './site.js';

interface Write {
  step: PlanStep;
  /** Sending it twice does no harm. */
  isIdempotent: boolean;
  /** It, or a step around it, says how it is undone. */
  isUndone: boolean;
  /** It is in a child, which undoes it if that child fails. */
  isRolledBack?: boolean;
}

const VERSION_1_WRITES = ['connector_call', 'secure_connector_call', 'tool_call'];

const statesUndo = ({ compensation, v2 }: PlanStep) => compensation !== undefined || v2?.hasNothingToUndo === true;

/** A step's undo is owed only once the step has succeeded, so it does not cover a write that more of the step follows. */
function covers(step: PlanStep, { step: writer }: Write): boolean {
  const { v2 } = step;
  const endsIt = writer === step || (v2?.kind === 'group' && v2.steps.at(-1) === writer);
  return statesUndo(step) && (endsIt || !v2 || v2.hasNothingToUndo === true);
}

/** Finds the writes of steps, those inside them and those of the children that they call. */
export function writesIn(surroundings: Surroundings) {
  const childOf = (from: Plan, { v2 }: PlanStep) =>
    v2?.kind === 'workflow' ? surroundings.findWorkflow?.(from, v2.workflow) : undefined;
  function mayWrite(name: string | undefined): boolean {
    if (name === undefined || name.startsWith('@')) return true;
    // Of a tool that could not be looked up, a save or a start will know more.
    const tool = toolOf(surroundings, name);
    return tool !== undefined && !tool.pure && !tool.readOnly;
  }

  /** Whether a call writes. Of a tool or a connector that is not known, so `undo: none` is taken to say that it does not. */
  function kindOf({ v2, type, typed, parameters }: PlanStep): 'write' | 'idempotent' | undefined {
    if (!v2) {
      const isRead = typeof parameters.method === 'string' && isSafeMethod(parameters.method.toUpperCase());
      return (typed?.type === 'tool' ? mayWrite(typed.tool) : VERSION_1_WRITES.includes(type) && !isRead)
        ? 'write'
        : undefined;
    }
    if (v2.kind === 'http') {
      const method = v2.method ? (literalText(v2.method) ?? '') : 'GET';
      if (isSafeMethod(method) || v2.risk === 'read_only') return undefined;
      return v2.idempotent || method === 'PUT' || method === 'DELETE' ? 'idempotent' : 'write';
    }
    if (v2.kind === 'sql') return !looksLikeWrite(v2.query) ? undefined : v2.idempotent ? 'idempotent' : 'write';
    const tools = v2.kind === 'tool' ? [v2.tool] : v2.kind === 'llm' ? itemsOf(v2.tools).map(literalText) : [];
    const writes = v2.kind === 'connector' || v2.kind === 'plugin' || tools.some(mayWrite);
    return writes && !v2.hasNothingToUndo ? 'write' : undefined;
  }

  const ofChildren = new Map<Plan, Write[]>();
  function writesInside(step: PlanStep, from: Plan): Write[] {
    const child = childOf(from, step);
    if (!child) return innerSteps(step).flatMap((inner) => (inner.isCompensation ? [] : writesOf(inner, from)));
    if (!ofChildren.has(child)) {
      ofChildren.set(child, []);
      const writes = child.steps.flatMap((inner) => (inner.isCompensation ? [] : writesOf(inner, child)));
      const unsafe = writes.filter(({ isIdempotent }) => !isIdempotent);
      ofChildren.set(child, [...unsafe.filter(({ isUndone }) => !isUndone), ...unsafe, ...writes].slice(0, 1));
    }
    // A child's undos end with it.
    return (ofChildren.get(child) ?? []).map((write) => ({
      ...write,
      step,
      isUndone: false,
      isRolledBack: write.isUndone,
    }));
  }

  function writesOf(step: PlanStep, from: Plan): Write[] {
    const kind = kindOf(step);
    const own = kind ? [{ step, isIdempotent: kind === 'idempotent', isUndone: false }] : [];
    const isFinal = step.v2?.kind === 'group' && step.v2.commit;
    return [...own, ...writesInside(step, from)].map((write) => ({
      ...write,
      isUndone: covers(step, write) || (write.isUndone && !isFinal),
    }));
  }

  return { childOf, writesInside, writesOf };
}

export function unsafeEffects(plan: Plan, { childOf, writesInside }: ReturnType<typeof writesIn>): Finding[] {
  function* check(step: PlanStep): Generator<[key: string, message: string, hint: string]> {
    const { v2 } = step;
    if (!v2) return;
    const child = childOf(plan, step);
    if (
      child &&
      !statesUndo(step) &&
      !step.isCompensation &&
      allSteps(child.steps).some(({ compensation }) => compensation)
    ) {
      const message = `'${child.name}' has undos, but they end with it, so a later failure would leave its effects standing`;
      yield ['workflow', message, "Give this step an 'undo', or write 'undo: none' if its effects may stay."];
      return;
    }
    const isRace = v2.kind === 'parallel' && v2.first;
    if (!v2.retry && !isRace) return;
    // A step's own retry never repeats a write that may have acted, and its `on_error` steps run only after the last attempt.
    const recovery = new Set(allSteps(v2.onError?.steps ?? []));
    for (const write of writesInside(step, plan).filter((found) => !recovery.has(found.step))) {
      const { id, v2: { kind } = {} } = write.step;
      const ifItReads = kind === 'http' || kind === 'sql' ? '' : " If it changes nothing, write 'undo: none'.";
      if (isRace) {
        const message = `The step '${id}' writes, and would be cut off halfway when another is first`;
        yield ['first', message, `Race only reads, and write after the 'parallel' step.${ifItReads}`];
      } else if (
        !write.isIdempotent &&
        !write.isUndone &&
        !(write.step === step && (v2.hasNothingToUndo ?? write.isRolledBack))
      ) {
        const fix = kind === 'http' ? "an 'undo', or 'idempotent: true' if the callee honours the key" : "an 'undo'";
        const hint = write.step === step ? `Retry inside '${child?.name}' instead.` : `Give '${id}' ${fix}.`;
        yield ['retry', `Another attempt would repeat the write of the step '${id}'`, hint + ifItReads];
      }
    }
  }

  return allSteps(plan.steps).flatMap((step) =>
    Array.from(check(step), ([key, message, hint]): Finding => {
      return { code: 'unsafe_effect', step, field: [key], isAboutKey: true, message, hint };
    }),
  );
}

/** Nothing undoes an undo, and a run that is undoing cannot complete. */
export function idleInUndos(plan: Plan): Finding[] {
  const undos = allSteps(plan.steps).filter(({ isCompensation }) => isCompensation);
  return [...new Set(allSteps(undos))].flatMap((step): Finding[] => {
    const key = step.v2?.undo ? 'undo' : step.v2?.kind === 'finish' ? 'type' : undefined;
    if (!key) return [];
    const message = `${key === 'undo' ? "'undo'" : "A 'finish' step"} does nothing inside an undo`;
    return [{ code: 'ignored_key', step, field: [key], isAboutKey: true, message, hint: 'Remove it.' }];
  });
}
