import type { LanguageModelV3, SharedV3ProviderOptions } from '@ai-sdk/provider';
import { CallError } from '../../schemas/calls.js';
import { readCredential } from '../credentials.js';
import type { ModelChoice } from './choice.js';
import { usualKey } from './environment.js';

/** Strict mode refuses most hand-written schemas, and the reply is checked here anyway. */
export const PROVIDER_OPTIONS: SharedV3ProviderOptions = {
  openai: { store: false, strictJsonSchema: false },
  compatible: { strictJsonSchema: false },
};

/** A redirect would carry the key's header to another host. */
const fetchInPlace: typeof fetch = (url, init) => fetch(url, { ...init, redirect: 'manual' });

export async function openModel(choice: ModelChoice, baseDir: string): Promise<LanguageModelV3> {
  const { provider, model } = choice;
  const baseURL = provider.base_url;
  const settings = { baseURL, apiKey: await readKey(choice, baseDir), fetch: fetchInPlace };
  switch (provider.type) {
    case 'openai': {
      const openai = (await import('@ai-sdk/openai')).createOpenAI(settings);
      // Every proxy passes chat completions on; not every one knows the Responses API.
      return baseURL === undefined ? openai.responses(model) : openai.chat(model);
    }
    case 'anthropic':
      return (await import('@ai-sdk/anthropic')).createAnthropic(settings)(model);
    case 'google':
      return (await import('@ai-sdk/google')).createGoogleGenerativeAI(settings)(model);
    case 'openai-compatible':
      if (baseURL === undefined) throw unusable(choice, 'MODEL_NOT_CONFIGURED', 'needs a `base_url`');
      return (await import('@ai-sdk/openai-compatible')).createOpenAICompatible({
        ...settings,
        baseURL,
        name: 'compatible',
        includeUsage: true,
        supportsStructuredOutputs: true,
      })(model);
  }
}

async function readKey(choice: ModelChoice, baseDir: string): Promise<string | undefined> {
  const reference = choice.provider.api_key ?? usualKey(choice.provider.type);
  if (reference === undefined) return undefined;
  const key = await readCredential(reference, baseDir).catch((error: CallError) => {
    throw unusable(choice, error.failure.code, `has no API key: ${error.message}`);
  });
  if (/[^ -~]/.test(key))
    throw unusable(choice, 'MODEL_NOT_CONFIGURED', 'has an API key with a line break or a character outside ASCII');
  return key;
}

function unusable({ providerName }: ModelChoice, code: string, problem: string): CallError {
  return new CallError({ code, message: `provider '${providerName}' ${problem}`, final: true });
}
