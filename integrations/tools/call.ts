import { CallError, type CallFailure, type ToolReply, type ToolRequest } from '../../schemas/calls.js';
import type { CallContext } from '../call-context.js';
import { schemaErrors } from '../json-schema.js';
import { parseArguments } from './arguments.js';
import { withDeadline } from './deadline.js';
import { failureOf, refusal, tooLarge } from './failure.js';
import { isPermitted } from './policy.js';
import { ToolRegistry, type ToolSets } from './registry.js';
import type { Tool } from './tool.js';

export function callTool(
  sets: ToolSets,
  maxBytes: number,
  request: ToolRequest,
  call: CallContext,
): Promise<ToolReply> {
  let mayHaveActed = false;
  const message = `timed out after ${request.timeoutMs}ms`;
  const timeoutFailure = (): CallFailure =>
    mayHaveActed ? { code: 'tool_outcome_unknown', message, uncertain: true } : { code: 'TIMEOUT', message };

  return withDeadline({ timeoutMs: request.timeoutMs, signal: call.signal, timeoutFailure }, async (signal) => {
    const context = { ...call, signal, prefersJson: request.prefersJson, childRunId: request.childRunId };
    const { entry, args } = await choose(new ToolRegistry(sets, context), request);
    if (!isPermitted(entry, call.run.toolPolicy))
      throw refusal(
        'TOOL_NOT_ALLOWED',
        'the allowed_tools or denied_tools of this workflow or of a caller rule it out',
      );
    const { tool } = entry;
    const errors = await schemaErrors(tool.inputSchema, args);
    if (errors.length > 0) throw refusal('invalid_arguments', errors.join('; '));
    if (tool.needsApproval && !request.approved) return { needsApproval: true, toolName: request.tool };

    if (tool.childOf && request.childRunId === undefined) return { child: await tool.childOf(args, context) };

    signal.throwIfAborted();
    mayHaveActed = !tool.pure && !tool.readOnly;
    const text = await tool.run(args, context).catch((error: unknown) => {
      throw new CallError(failureOfTool(tool, error), { cause: error });
    });
    if (Buffer.byteLength(text) <= maxBytes) return { text };
    throw new CallError({ ...tooLarge('the result', maxBytes).failure, ...(mayHaveActed && { uncertain: true }) });
  });
}

async function choose(registry: ToolRegistry, { tool: name, arguments: text }: ToolRequest) {
  const entry = await registry.only(name, await registry.named(name)).catch((error: unknown) => {
    if (name.toLowerCase() !== 'codex_exec' || failureOf(error, { code: '' }).code !== 'TOOL_NOT_FOUND') throw error;
    throw refusal(
      'TOOL_NOT_FOUND',
      "codex_exec is not built in; add an MCP server or a plug-in with a tool named 'codex_exec'",
    );
  });
  const args = parseArguments(text);
  const reason = entry.tool.declines?.(args);
  if (reason === undefined) return { entry, args };
  const others = await registry.configured(name);
  if (others.length === 0 && !registry.hasProblems) throw refusal('TOOL_NOT_FOUND', reason);
  return { entry: await registry.only(name, others), args };
}

function failureOfTool(tool: Tool, error: unknown): CallFailure {
  const failure = failureOf(error, { code: 'tool_error', final: true });
  if (!tool.pure) return failure;
  const { final, uncertain, ...repeatable } = failure;
  return repeatable;
}
