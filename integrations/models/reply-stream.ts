import type { LanguageModelV3StreamPart, LanguageModelV3Usage } from '@ai-sdk/provider';
import { CallError, type ToolUse } from '../../schemas/calls.js';
import type { MessageFeed } from './message-feed.js';
import { type ReplyPart, toolCallPart } from './prompt.js';

export interface StreamedReply {
  parts: ReplyPart[];
  /** Under the names that the provider knows. */
  toolUses: ToolUse[];
  /** Whether the provider ended the reply before the model did. */
  cutBy?: 'length' | 'content-filter';
  usage: LanguageModelV3Usage;
}

/** Gathers a whole reply, or throws: a stream that stops before the provider says why is no reply. */
export async function readReply(
  stream: ReadableStream<LanguageModelV3StreamPart>,
  feed: MessageFeed,
  maxBytes: number,
): Promise<StreamedReply> {
  const parts: ReplyPart[] = [];
  const toolUses: ToolUse[] = [];
  const blocks = new Map<string, Extract<ReplyPart, { text: string }>>();
  let bytes = 0;
  for await (const part of stream) {
    if ('delta' in part && (bytes += Buffer.byteLength(part.delta)) > maxBytes) throw tooLarge(maxBytes);
    switch (part.type) {
      case 'text-start':
      case 'reasoning-start': {
        const type = part.type === 'text-start' ? 'text' : 'reasoning';
        const block = { type, text: '', providerOptions: part.providerMetadata } as const;
        blocks.set(`${type}:${part.id}`, block);
        parts.push(block);
        break;
      }
      case 'text-delta':
      case 'text-end':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const type = part.type.startsWith('text') ? 'text' : 'reasoning';
        const block = blocks.get(`${type}:${part.id}`);
        if (!block) throw new Error(`${type} came outside a block`);
        block.providerOptions = part.providerMetadata ?? block.providerOptions;
        if (!('delta' in part)) break;
        block.text += part.delta;
        feed.push(type === 'text' ? 'message.delta' : 'reasoning.delta', part.delta);
        break;
      }
      case 'tool-call': {
        const use = { id: part.toolCallId, name: part.toolName, arguments: part.input.trim() ? part.input : '{}' };
        toolUses.push(use);
        parts.push({ ...toolCallPart(use), providerOptions: part.providerMetadata });
        break;
      }
      case 'error':
        throw part.error;
      case 'finish': {
        const { unified, raw } = part.finishReason;
        if (unified === 'error' || (unified === 'other' && raw === undefined)) throw unfinished(raw);
        const cutBy = unified === 'length' || unified === 'content-filter' ? unified : undefined;
        return { parts, toolUses, cutBy, usage: part.usage };
      }
      default:
    }
  }
  throw unfinished();
}

const unfinished = (reason?: string) => new Error(reason ?? 'the stream ended before the reply did');

function tooLarge(maxBytes: number): CallError {
  const message = `the model's reply is over ${maxBytes} bytes (limits.max_value_bytes)`;
  return new CallError({ code: 'LIMIT_EXCEEDED', message, final: true });
}
