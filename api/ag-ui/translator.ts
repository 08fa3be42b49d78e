import type { RunEvent } from '../../schemas/events.js';
import { textOf } from '../aevatar/frames.js';

export type AgentEvent = { type: string } & Record<string, unknown>;

/** What opens and what closes each thing that a client insists on seeing in pairs. */
const SPANS = {
  step: (stepName: string) => [[{ type: 'STEP_STARTED', stepName }], [{ type: 'STEP_FINISHED', stepName }]],
  text: (messageId: string) => [
    [{ type: 'TEXT_MESSAGE_START', messageId, role: 'assistant' }],
    [{ type: 'TEXT_MESSAGE_END', messageId }],
  ],
  reasoning: (messageId: string) => [
    [
      { type: 'REASONING_START', messageId },
      { type: 'REASONING_MESSAGE_START', messageId, role: 'reasoning' },
    ],
    [
      { type: 'REASONING_MESSAGE_END', messageId },
      { type: 'REASONING_END', messageId },
    ],
  ],
} satisfies Record<string, (id: string) => [AgentEvent[], AgentEvent[]]>;

/** Turns run events into AG-UI's. A stream may begin or end in the midst of a step or a message, and is still balanced. */
export class Translator {
  private readonly closers = new Map<string, AgentEvent[]>();
  private latest = { messageId: '', text: '' };

  translate(event: RunEvent): AgentEvent[] {
    switch (event.type) {
      case 'step.started':
        return this.open('step', event.stepId);
      case 'step.completed':
      case 'step.failed':
        return [...this.open('step', event.stepId), ...this.close('step', event.stepId)];
      case 'reasoning.delta':
        return this.append('reasoning', `${event.messageId}:reasoning`, event.delta);
      case 'message.delta': {
        const { messageId, delta } = event;
        this.latest = { messageId, text: (this.latest.messageId === messageId ? this.latest.text : '') + delta };
        return [...this.close('reasoning', `${messageId}:reasoning`), ...this.append('text', messageId, delta)];
      }
      case 'message.ended':
      case 'message.aborted': {
        const { messageId } = event;
        const ends = [...this.close('reasoning', `${messageId}:reasoning`), ...this.close('text', messageId)];
        return event.type === 'message.ended' ? ends : [...ends, custom('message.aborted', { messageId })];
      }
      case 'tool.started': {
        const toolCallId = callId(event);
        return [
          { type: 'TOOL_CALL_START', toolCallId, toolCallName: event.toolName },
          { type: 'TOOL_CALL_ARGS', toolCallId, delta: event.arguments || '{}' },
          { type: 'TOOL_CALL_END', toolCallId },
        ];
      }
      case 'tool.ended': {
        const toolCallId = callId(event);
        return [
          {
            type: 'TOOL_CALL_RESULT',
            messageId: `${toolCallId}:result`,
            toolCallId,
            role: 'tool',
            content: event.result ?? '',
          },
        ];
      }
      case 'wait.started':
        return [custom(event.type, event.wait)];
      case 'emitted':
      case 'signal.rejected':
        return [custom(event.type, event)];
      case 'run.completed': {
        // A chat shows messages alone, so an output that no model has just said becomes one.
        const output = textOf(event.output);
        return output.trim() === this.latest.text.trim() ? [] : this.append('text', `${event.runId}:output`, output);
      }
      default:
        return [];
    }
  }

  closeAll(): AgentEvent[] {
    const closers = [...this.closers.values()].reverse().flat();
    this.closers.clear();
    return closers;
  }

  private append(span: 'text' | 'reasoning', messageId: string, delta: string): AgentEvent[] {
    const type = span === 'text' ? 'TEXT_MESSAGE_CONTENT' : 'REASONING_MESSAGE_CONTENT';
    return delta ? [...this.open(span, messageId), { type, messageId, delta }] : [];
  }

  private open(span: keyof typeof SPANS, id: string): AgentEvent[] {
    if (this.closers.has(`${span} ${id}`)) return [];
    const [openers, closers] = SPANS[span](id);
    this.closers.set(`${span} ${id}`, closers);
    return openers;
  }

  private close(span: keyof typeof SPANS, id: string): AgentEvent[] {
    const closers = this.closers.get(`${span} ${id}`) ?? [];
    this.closers.delete(`${span} ${id}`);
    return closers;
  }
}

export const custom = (name: string, value: unknown): AgentEvent => ({
  type: 'CUSTOM',
  name: `fermata.${name}`,
  value,
});

/** Models reuse their own ids, and a client keeps a whole thread's calls by id. */
const callId = ({ runId, executionId, toolCallId }: { runId: string; executionId: string; toolCallId: string }) =>
  `${runId}:${executionId}:${toolCallId}`;
