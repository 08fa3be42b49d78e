import type { LanguageModelV3CallOptions } from '@ai-sdk/provider';
import type { ModelRequest } from '../../schemas/calls.js';
import type { Turn } from '../../schemas/transcript.js';
import type { ModelChoice } from './choice.js';
import { toPrompt } from './prompt.js';
import { PROVIDER_OPTIONS } from './providers.js';
import { wireName } from './tool-names.js';

export type Conversation = Pick<Turn, 'system' | 'messages'>;

/** Whether the provider can be asked to hold the model to the request's schema. */
export function canEnforceSchema({ outputSchema, tools }: ModelRequest, { provider }: ModelChoice): boolean {
  if (outputSchema?.type !== 'object') return false;
  // Elsewhere a model that is held to a schema can no longer call tools.
  return tools.length === 0 || provider.type === 'openai' || provider.type === 'anthropic';
}

export function callOptions(
  { outputSchema, tools }: ModelRequest,
  choice: ModelChoice,
  { system, messages }: Conversation,
  enforceSchema: boolean,
): LanguageModelV3CallOptions {
  // A compatible server may ignore the schema, or enforce it without showing it to the model.
  const needsWords = !enforceSchema || choice.provider.type === 'openai-compatible';
  const inWords =
    outputSchema &&
    needsWords &&
    `Give your final answer as JSON alone, meeting this JSON Schema:\n${JSON.stringify(outputSchema)}`;
  const instructions = [system, inWords].filter(Boolean).join('\n\n');
  const prompt = toPrompt(messages, choice);
  if (instructions) prompt.unshift({ role: 'system', content: instructions });
  return {
    prompt,
    temperature: choice.temperature,
    maxOutputTokens: choice.maxTokens,
    tools: tools.map(({ name, description, inputSchema }) => ({
      type: 'function',
      name: wireName(name),
      description,
      inputSchema: { type: 'object', ...inputSchema },
      // The Responses API would otherwise make every optional argument required.
      strict: choice.provider.type === 'openai' ? false : undefined,
    })),
    responseFormat: enforceSchema ? { type: 'json', schema: outputSchema } : undefined,
    providerOptions: PROVIDER_OPTIONS,
  };
}
