import type {
  JSONObject,
  LanguageModelV3Message,
  LanguageModelV3ReasoningPart,
  LanguageModelV3TextPart,
  LanguageModelV3ToolCallPart,
} from '@ai-sdk/provider';
import type { ToolUse } from '../../schemas/calls.js';
import type { Json } from '../../schemas/plan.js';
import type { Masker } from '../call-context.js';
import type { SentMessage } from '../files/attachments.js';
import type { ModelChoice } from './choice.js';
import { wireName } from './tool-names.js';

export type ReplyPart = LanguageModelV3TextPart | LanguageModelV3ReasoningPart | LanguageModelV3ToolCallPart;

/** A reply as its author gave it. Signatures in it mean nothing to any other model. */
interface NativeReply {
  author: string;
  parts: ReplyPart[];
}

const authorOf = ({ providerName, model }: ModelChoice) => `${providerName}/${model}`;

export function toPrompt(messages: SentMessage[], choice: ModelChoice): LanguageModelV3Message[] {
  return messages.flatMap((message): LanguageModelV3Message[] => {
    switch (message.role) {
      case 'user': {
        const { text, media = [] } = message;
        // Providers refuse an empty text beside an image.
        return [
          { role: 'user', content: text === '' && media.length > 0 ? media : [{ type: 'text', text }, ...media] },
        ];
      }
      case 'assistant': {
        const native = message.native as NativeReply | undefined;
        const parts: ReplyPart[] =
          native?.author === authorOf(choice)
            ? native.parts
            : [{ type: 'text', text: message.text }, ...(message.toolUses ?? []).map(toolCallPart)];
        const content = parts.filter((part) => part.type !== 'text' || part.text.trim() !== '');
        return content.length > 0 ? [{ role: 'assistant', content }] : [];
      }
      case 'tool':
        return [
          {
            role: 'tool',
            content: message.answers.map(({ id, name, text, isError }) => ({
              type: 'tool-result',
              toolCallId: id,
              toolName: wireName(name),
              output: { type: isError ? 'error-text' : 'text', value: text },
            })),
          },
        ];
    }
  });
}

export function toolCallPart({ id, name, arguments: text }: ToolUse): LanguageModelV3ToolCallPart {
  return { type: 'tool-call', toolCallId: id, toolName: wireName(name), input: argumentsObject(text) };
}

/** Providers take back only an object, even where the model itself wrote something else. */
function argumentsObject(text: string): JSONObject {
  try {
    return text.trimStart().startsWith('{') ? (JSON.parse(text) as JSONObject) : {};
  } catch {
    return {};
  }
}

/** What a model needs back to go on after its tool calls: its reasoning and signatures, if it gave any. */
export function nativeReply(parts: ReplyPart[], choice: ModelChoice, masker: Masker): Json | undefined {
  const callsTools = parts.some(({ type }) => type === 'tool-call');
  if (!callsTools || !parts.some(({ type, providerOptions }) => type === 'reasoning' || providerOptions))
    return undefined;
  const maskText = (_key: string, value: unknown) => (typeof value === 'string' ? masker.mask(value) : value);
  return { author: authorOf(choice), parts: JSON.parse(JSON.stringify(parts, maskText)) as Json };
}
