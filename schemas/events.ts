import type { Decision } from './answers.js';
import type { RunOutcome } from './run.js';
import type { Backoff, Pending, SagaStatus, Usage } from './run-view.js';

/** One attempt at one step or sub-step. */
export interface AttemptRef {
  /** Unique within the run. */
  executionId: string;
  /** Inside a loop or fan-out it names the pass or item. */
  stepId: string;
}

export interface StepStarted extends AttemptRef {
  type: 'step.started';
  /** The id in the workflow file; for a sub-step, that of the step that made it. */
  declaredId: string;
  /** The attempt of the enclosing step. */
  parentExecutionId?: string;
  stepType: string;
  role?: string;
  attempt: number;
  compensating?: true;
  idempotencyKey: string;
  /** Absent, like every other value, if the workflow records none. */
  input?: string;
  inputValueId: number;
  parameters?: Record<string, string>;
}

export interface StepEnded extends AttemptRef {
  type: 'step.completed' | 'step.failed';
  output?: string;
  outputValueId: number;
  /** Its condition was false, so it did nothing. */
  skipped?: true;
  error?: { code: string; message: string; uncertain?: true };
  branchKey?: string;
  nextStepId?: string;
  assigned?: { variable: string; value?: string };
  annotations?: Record<string, string>;
  usage?: Usage;
  /** The model transcript: the stored turns after `from`, up to and including `to`. */
  transcript?: { from?: string; to: string };
}

/** Older events have neither `kind` nor `declaredId`. */
export type WaitEnded = { type: 'wait.ended' } & Omit<Decision, 'runId' | 'at' | 'kind' | 'declaredId'> &
  Partial<Pick<Decision, 'kind' | 'declaredId'>>;

export type RunEventBody =
  | { type: 'run.started'; workflow: string }
  | ({ type: 'run.completed' | 'run.failed' | 'run.stopped' } & Omit<RunOutcome, 'output'> & { output: unknown })
  | { type: 'run.redefined'; workflow: string }
  | StepStarted
  | StepEnded
  | { type: 'step.retrying'; stepId: string; attempt: number; delayMs: number }
  | { type: 'backoff.started'; backoff: Backoff }
  // Only one that is cut short says that it has ended.
  | { type: 'backoff.ended'; backoffId: string }
  | ({ type: 'step.fanned_out'; total: number } & AttemptRef)
  | { type: 'wait.started'; wait: Pending }
  | { type: 'wait.escalated'; wait: Pending }
  | WaitEnded
  | { type: 'signal.buffered'; signalName: string; stepId?: string; payload: string }
  | {
      type: 'signal.rejected';
      signal: string;
      stepId?: string;
      code: string;
      reason: string;
      /** Of an answer that was at fault itself, and not merely late. */
      answerId?: string;
    }
  | ({ type: 'tool.started'; toolCallId: string; toolName: string; arguments?: string } & AttemptRef)
  | ({ type: 'tool.ended'; toolCallId: string; toolName: string; ok: boolean; result?: string } & AttemptRef)
  // These two go from an activity straight to the store.
  | ({ type: 'tool.progress'; toolName: string; progress: number; total?: number; message?: string } & AttemptRef)
  | ({ type: 'model.fell_back'; from: string; to: string; code: string; message: string } & AttemptRef)
  | ({ type: 'step.mocked'; name: string; callId: string } & AttemptRef)
  | ({ type: 'child.started'; childRunId: string; workflow: string } & AttemptRef)
  | ({ type: 'emitted'; name: string; payload: string } & AttemptRef)
  | { type: 'values.released'; stepId: string; names: string[]; valueIds: number[] }
  | { type: 'saga.changed'; sagaStatus: SagaStatus }
  | { type: 'notification.failed'; target: string; message: string }
  // These go from a model's activity straight to the store. An aborted message is no part of any answer.
  | ({ type: 'message.started' | 'message.ended' | 'message.aborted'; messageId: string } & AttemptRef)
  | ({ type: 'message.delta' | 'reasoning.delta'; messageId: string; delta: string } & AttemptRef);

/** An event on its way to the store, which keeps only the first of a run's events with any one `key`. */
export type NewEvent = RunEventBody & { key: string; atMs: number };

/** The key of `run.started`. */
export const FIRST_EVENT_KEY = 'started';

/** `id` increases by one with each event of a run. */
export type RunEvent = RunEventBody & { id: number; runId: string; at: string };
