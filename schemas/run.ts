// What a run's Temporal workflow is given and gives back. Histories hold these, so they are a stored format.
import type { MemoryTerms } from './data-calls.js';
import type { ExecutionMode } from './admission.js';
import type { Permission } from './auth.js';
import type { EvaluationOrder } from './evaluation.js';
import type { FileRef } from './files.js';
import type { Limits } from './limits.js';
import type { Budget, Plan, PlanSource } from './plan.js';
import type { DeadLetter, EndStatus, RunError, SagaStatus } from './run-view.js';
import type { NyxidIdentity } from './services.js';
import type { ToolPolicy } from './typed.js';
import type { Type } from './v2/type.js';
import type { Content } from './values.js';

export const TASK_QUEUE = 'fermata';
/** Every workflow type that begins so is a run; the rest of the type is the workflow's name, for the Temporal UI. */
export const RUN_TYPE_PREFIX = 'fermata/';
export const LEASE_WORKFLOW_TYPE = 'lease';
/** The type of the failure with which an activity refuses to work for a run that has ended. */
export const RUN_ENDED = 'RUN_ENDED';
/** A detail of that failure: it was this very execution that ended the run (`workflows/finish.ts`). */
export const STORED_WHOLE = 'stored whole';

/** Keyword search attributes. */
export const SEARCH_ATTRIBUTES = {
  workflow: 'FermataWorkflow',
  scope: 'FermataScope',
  status: 'FermataStatus',
} as const;

export interface Caller {
  scope: string;
  subject: string;
  /** Absent is everything. */
  can?: Permission[];
}

export const LOCAL_CALLER: Caller = { scope: 'default', subject: 'local' };

export interface RunIdentity extends Caller {
  runId: string;
  workflow: string;
  source?: PlanSource;
  /** From the root down to the parent. */
  ancestors: string[];
  /** This run's budget and its ancestors', each with the run whose spending it caps. */
  budgets: (Budget & { runId: string })[];
  url?: string;
  /** Absent is interactive. A child has its parent's. */
  mode?: ExecutionMode;
  /** Names the caller's own token among the root run's secrets. */
  bearerRef?: string;
  /** Whom a schedule's run, and its children, act as towards NyxID. */
  nyxid?: NyxidIdentity;
  /** That of the caller, the ancestors and the workflow together. */
  toolPolicy?: ToolPolicy;
  /** Neither this run nor its descendants use the result cache. */
  skipsCache?: true;
  /** Where the result of this pure run is looked up, and kept. */
  cacheKey?: string;
  /** Set in every run of an evaluation, whose own `workflow` is this name marked as evaluated. */
  evaluation?: { workflow: string; live?: boolean };
}

export interface RunStart {
  run: RunIdentity;
  plan: Plan;
  input: Content;
  files?: FileRef[];
  /** What a schedule or a webhook hands on, by names in lower case. */
  headers?: Record<string, string>;
  /** Set before the first step: `run.*`, `last_run.*`, `workflow_call.*` and the caller's own. */
  variables: Record<string, string>;
  limits: Limits;
  /** Whether the namespace has the search attributes. */
  searchable: boolean;
  /** What `last_run` refs read. */
  lastRun?: { runId: string; output: Content; startedAt?: string };
  /** What version 2 reads as `run.started_at`. */
  startedAt?: string;
  /** Set exactly when the workflow is pure: the tools that it calls, as its steps name them. */
  pureTools?: string[];
  /** The workflow's result lists what its steps gave. */
  debug?: true;
  modelOverride?: string;
  maxToolRoundsOverride?: number;
  /** For a built-in chat: the conversation that its model continues. */
  memory?: MemoryTerms;
  /** In the root of an evaluation's runs. */
  evaluation?: EvaluationOrder;
  /** The call sites whose writes need no approval, in this run alone. */
  unattendedSites?: string[];
}

export interface ForkPoint {
  /** A top-level step. */
  startAtStepId: string;
  variableOverrides: Record<string, string>;
  /** In place of the input that the step had in the source run. */
  input?: Content;
  /** Also in place of the constant that is the step's own `input`. */
  replacesOwnInput?: true;
  /** The step's fan-outs keep the items that succeeded and were not undone. */
  keepsItems?: true;
  /** Version 2: by step, what the value that the fork takes over must be like. */
  shapes?: Record<string, Type>;
}

/** The argument of a run's workflow. A snapshot is the kernel's state, opaque to everything else. */
export type RunArguments =
  | { kind: 'start'; start: RunStart }
  | { kind: 'fork'; start: RunStart; snapshot?: string; at: ForkPoint }
  | { kind: 'continue'; snapshot: string }
  | { kind: 'retry-compensation'; snapshot: string };

/** What becomes of a workflow that was started from outside Fermata, with the run's input as its argument. */
export type Adoption = { start: RunStart } | { refusal: RunError };

export interface RunOutcome {
  status: EndStatus;
  output: Content;
  error?: RunError;
  stopReason?: string;
  sagaStatus: SagaStatus;
  deadLetter?: DeadLetter;
  /** The step at which it ended may have had an effect that nobody confirmed. */
  uncertain?: true;
  /** It ended with effects that a rollback would have undone, its own or a descendant's. */
  hasEffects?: true;
  /** The child runs whose effects its rollback did not undo, and the first few of them. */
  leftStanding?: { count: number; children: { runId: string; workflow: string; stepId: string }[] };
  /** The earlier run whose output this is. */
  cachedFrom?: string;
}

export interface DebugStep {
  id: string;
  type: string;
  output: Content;
}

/** What is kept of an ended run, so that it can be forked or its rollback resumed. */
export interface FinalState {
  snapshot: string;
  /** The top-level steps it reached, in the order of their last visits. */
  visited: string[];
  /** The top-level step at which it failed or was stopped. */
  endedAt?: string;
  /** Top-level steps with an effect that was undone, the earliest effect first. */
  undone: string[];
  /** In the order in which they ran. The first release kept no items. */
  unfinished?: UnfinishedItems[];
}

/** A fan-out that did not get through all its items. */
export interface UnfinishedItems {
  topStepId: string;
  stepId: string;
  count: number;
  /** How many succeeded and were not undone. */
  kept: number;
  /** The items that failed, but may have acted. */
  uncertain: number[];
}
