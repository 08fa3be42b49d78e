import { toolCallSchema } from '../../schemas/steps/ai.js';
import { approvalAnnotations, useTool } from '../agent/tool-use.js';
import { failedCall, invalidStep, succeed } from '../outcome.js';
import { defineStep } from '../step-handler.js';

export const toolCall = defineStep(
  toolCallSchema,
  async ({ step, params, input, effects }) => {
    if (params.tool === undefined) return invalidStep("tool_call needs the parameter 'tool'");
    const use = {
      id: `${effects.ref.executionId}_call`,
      name: params.tool,
      arguments: (params.arguments ?? input).trim() || '{}',
    };
    const timeoutMs = Math.min(params.timeoutMs, step.timeoutMs ?? Infinity);
    const result = await useTool(effects, use, {
      timeoutMs,
      idempotencyKey: effects.attempt.idempotencyKey,
      approval: params,
    });

    const annotations = approvalAnnotations(effects);
    if (result.ok) return succeed(result.value, { annotations });
    const { code, message } = result.failure;
    const cause = code === 'TOOL_NOT_FOUND' ? message : `${code}: ${message}`;
    return failedCall({ ...result.failure, message: `tool '${params.tool}' execution failed: ${cause}`, annotations });
  },
  { sideEffect: true, ownsTimeout: true },
);
