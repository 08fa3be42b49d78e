import type { Plan, PlanStep } from '../schemas/plan.js';
import { voteSchema } from '../schemas/steps/composition.js';

export interface GraphNode {
  /** The step's id in the file. */
  id: string;
  label: string;
  type: string;
  /** The loop or fan-out whose `children` hold it. */
  parent?: string;
  /** A run, or a pass over the body that holds it, starts here. */
  isEntry: boolean;
  isCompensation: boolean;
}

export interface GraphEdge {
  from: string;
  /** Absent for the end of the run, or of the body that holds `from`. */
  to?: string;
  kind: 'next' | 'branch' | 'error' | 'undo';
  label?: string;
}

export interface Graph {
  nodes: GraphNode[];
  edges: GraphEdge[];
}

/** A plan's steps, and every way that a run can go from one to another. */
export function graphOf(plan: Plan): Graph {
  return bodyGraph(plan.steps);
}

function bodyGraph(steps: PlanStep[], parent?: PlanStep): Graph {
  const forward = steps.filter((step) => !step.isCompensation);
  const isSequence = parent?.type !== 'parallel';
  const following = new Map(forward.map((step, index) => [step, isSequence ? forward[index + 1]?.id : undefined]));
  const ids = new Set(steps.map(({ id }) => id));
  const parts = steps.flatMap((step): Graph[] => {
    const node: GraphNode = {
      id: step.id,
      label: step.displayName ?? step.id,
      type: step.type,
      parent: parent?.id,
      isEntry: isSequence ? step === forward[0] : !step.isCompensation,
      isCompensation: step.isCompensation === true,
    };
    // A route to a step outside the body ends the body.
    const routes = step.isCompensation ? [] : routesOf(step, following.get(step));
    const edges = routes.map((edge) => (ids.has(edge.to ?? '') ? edge : { ...edge, to: undefined }));
    if (step.compensation) edges.push({ from: step.id, to: step.compensation, kind: 'undo', label: 'undo' });
    return [{ nodes: [node], edges }, bodyGraph(step.children ?? [], step)];
  });
  return { nodes: parts.flatMap(({ nodes }) => nodes), edges: parts.flatMap(({ edges }) => edges) };
}

function routesOf(step: PlanStep, following: string | undefined): GraphEdge[] {
  const { id: from, branches = [], onError, parameters } = step;
  const edges = branches.map(({ key, target }): GraphEdge => ({ from, to: target, kind: 'branch', label: key }));
  if (canGoOn(step)) edges.push({ from, to: step.next ?? following, kind: 'next' });
  if (onError?.strategy === 'fallback') edges.push({ from, to: onError.step, kind: 'error', label: 'on error' });
  const jump = step.type === 'guard' && parameters.on_fail === 'branch' && parameters.branch_target;
  if (typeof jump === 'string') edges.push({ from, to: jump, kind: 'branch', label: 'check fails' });
  return edges;
}

/** Whether the step can succeed without taking one of its branches. */
function canGoOn({ type, branches = [], onError, parameters }: PlanStep): boolean {
  const has = (key: unknown) => branches.some((branch) => branch.key === key);
  const covers = (...keys: unknown[]) => has('_default') || keys.every(has);
  if (onError?.strategy === 'skip') return true;
  if (type === 'switch') return !has('_default');
  if (type === 'conditional' || type === 'human_approval') return !covers('true', 'false');
  if (type !== 'vote' && parameters.vote_step_type !== 'vote') return true;
  const { onAgreed, onRejected, onInconclusive } = voteSchema.parameters;
  const prefix = type === 'vote' ? '' : 'vote_param_';
  const keys = [onAgreed, onRejected, onInconclusive].map((key) => parameters[prefix + key.names[0]] ?? key.fallback);
  return !covers(...keys);
}
