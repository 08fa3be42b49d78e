import { z } from 'zod';
import { runViewSchema, toolApprovalIdsSchema } from '../../schemas/run-view.js';

const textMap = z.record(z.string(), z.string());

const evidenceSchema = z.object({
  executionId: z.string(),
  sourceBytes: z.number().describe('The parameters as JSON, before redaction.'),
  retainedBytes: z.number(),
  sha256: z.string().describe('Of the redacted parameters, as compact JSON with sorted keys.'),
});

export const requestSchema = z.object({ requestParameters: textMap, requestEvidence: evidenceSchema.optional() });

export const timelineEntrySchema = z.object({
  timestamp: z.string(),
  stage: z.string(),
  message: z.string(),
  agentId: z.string(),
  stepId: z.string().optional(),
  stepType: z.string().optional(),
  eventType: z.string(),
  data: textMap,
  requestEvidence: evidenceSchema.optional(),
});
export type TimelineEntry = z.infer<typeof timelineEntrySchema>;

const attemptSchema = requestSchema.extend({
  executionId: z.string(),
  requestedAtUtc: z.string(),
  completedAtUtc: z.string().optional(),
  success: z.boolean().nullable(),
  durationMs: z.number().optional(),
  outputPreview: z.string(),
  error: z.string(),
  failureOutcome: z.enum(['callee_confirmed', 'outcome_uncertain']).optional(),
  completionAnnotations: textMap,
});
export type AttemptReport = z.infer<typeof attemptSchema>;

const stepSchema = attemptSchema.extend({
  stepId: z.string(),
  stepType: z.string(),
  targetRole: z.string(),
  nextStepId: z.string().optional(),
  branchKey: z.string().optional(),
  suspensionType: z.string().optional(),
  toolApproval: toolApprovalIdsSchema.extend({ toolName: z.string() }).optional(),
  usage: runViewSchema.shape.usage.optional(),
  latestFailedAttempt: attemptSchema.optional(),
});
export type StepReport = z.infer<typeof stepSchema>;

export const summarySchema = z.object({
  runId: z.string(),
  workflowName: z.string(),
  status: z.enum(['running', 'awaiting_tool_approval', 'completed', 'failed', 'stopped']),
  success: z.boolean().nullable(),
  startedAtUtc: z.string(),
  updatedAtUtc: z.string(),
  stateVersion: z.number(),
  scopeId: z.string(),
  runOrigin: z.string(),
  scheduleId: z.string().optional(),
});
export type Summary = z.infer<typeof summarySchema>;

export const reportSchema = z.object({
  summary: summarySchema,
  input: z.string(),
  finalOutput: z.string(),
  finalError: z.string(),
  steps: z.array(stepSchema),
  timeline: z.array(timelineEntrySchema),
  statistics: z.object({
    totalSteps: z.number(),
    requestedSteps: z.number(),
    completedSteps: z.number(),
    roleReplyCount: z.number(),
    stepTypeCounts: z.record(z.string(), z.number()),
  }),
  usageTotals: runViewSchema.shape.usage,
  lineage: runViewSchema.shape.lineage,
});

export const edgeTypeSchema = z.enum(['OWNS', 'CONTAINS_STEP', 'CHILD_OF', 'NEXT']);

export const subgraphSchema = z.object({
  rootNodeId: z.string(),
  nodes: z.array(
    z.object({ nodeId: z.string(), nodeType: z.enum(['Actor', 'WorkflowRun', 'WorkflowStep']), properties: textMap }),
  ),
  edges: z.array(
    z.object({
      edgeId: z.string(),
      fromNodeId: z.string(),
      toNodeId: z.string(),
      edgeType: edgeTypeSchema,
      properties: textMap,
    }),
  ),
});
export type Subgraph = z.infer<typeof subgraphSchema>;
