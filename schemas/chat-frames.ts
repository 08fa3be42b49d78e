import { z } from 'zod';

export const currentStateSchema = z.object({
  actorId: z.string(),
  workflowName: z.string(),
  completionStatus: z.string(),
  stateVersion: z.number().describe("The id of the run's latest event."),
  lastUpdatedAt: z.string(),
  lastSuccess: z.boolean().nullable(),
  lastOutput: z.string(),
  lastError: z.string(),
  sagaStatus: z.string(),
  totalSteps: z.number(),
  requestedSteps: z.number(),
  completedSteps: z.number(),
  deadLetterFailedCompensationStepId: z.string().optional(),
  deadLetterRemainingUncompensated: z.number().optional(),
  deadLetterError: z.string().optional(),
});
export type CurrentState = z.infer<typeof currentStateSchema>;

/** One of these keys. Within it `false`, 0, "" and empty maps are left out. */
export interface FrameBody {
  runStarted?: { threadId: string; runId: string };
  stepStarted?: { stepName: string };
  stepFinished?: { stepName: string };
  textMessageStart?: { messageId: string; role: 'assistant' };
  textMessageContent?: { messageId: string; delta?: string };
  textMessageEnd?: { messageId: string };
  toolCallStart?: { toolCallId: string; toolName: string };
  toolCallEnd?: { toolCallId: string; result?: string };
  runFinished?: { threadId: string; result: { output?: string } };
  runError?: { message: string; code: 'WORKFLOW_FAILED' | 'EXECUTION_FAILED' };
  runStopped?: { runId: string; reason?: string };
  stateSnapshot?: {
    snapshot: { actorId: string; workflowName: string; commandId: string; snapshot: Partial<CurrentState> };
  };
  custom?: { name: string; payload: Record<string, unknown> };
}

/** `timestamp` is in Unix milliseconds. */
export type ChatFrame = { timestamp: string } & FrameBody;
