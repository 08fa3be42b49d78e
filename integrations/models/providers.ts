import type { EmbeddingModelV3, JSONObject, LanguageModelV3 } from '@ai-sdk/provider';
import { LRUCache } from 'lru-cache';
import { CallError } from '../../schemas/calls.js';
import type { Config } from '../../schemas/config.js';
import { readSettings } from '../connectors/settings.js';
import { readCredential } from '../credentials.js';
import { formatOf, type ModelChoice } from './choice.js';
import { usualKey } from './environment.js';
import { type BodyEdit, merged, wireOf } from './wire.js';

const KEY_HEADER = /^(authorization|(x-|x-goog-)?api-key)$/i;

/** Their package builds its schemas anew for each, at 2 ms and 90 KB. So calls share them, and each brings its `fetch`. */
const compatibleModels = new LRUCache<string, LanguageModelV3>({ max: 100 });
const fetchOfCall = new WeakMap<AbortSignal, typeof fetch>();

/** A model for the one call that has `signal`. `edit` has the last word on each request's body. */
export async function openModel(
  choice: ModelChoice,
  { baseDir, limits }: Config,
  signal: AbortSignal,
  edit: BodyEdit,
): Promise<LanguageModelV3> {
  const { provider, model } = choice;
  const settings = await settingsOf(
    choice,
    baseDir,
    (body) => edit(merged(merged(body, effortOf(choice)), provider.options)),
    limits.max_value_bytes,
  );
  const format = formatOf(choice);
  if (format === 'anthropic') return (await import('@ai-sdk/anthropic')).createAnthropic(settings)(model);
  if (format === 'google') return (await import('@ai-sdk/google')).createGoogleGenerativeAI(settings)(model);
  if (format === 'responses' || provider.type === 'openai')
    return (await import('@ai-sdk/openai')).createOpenAI(settings)[format](model);
  fetchOfCall.set(signal, settings.fetch);
  return compatibleModel(model, settings);
}

async function compatibleModel(model: string, { apiKey, baseURL = '' }: { apiKey: string; baseURL?: string }) {
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  const key = JSON.stringify([baseURL, apiKey, model]);
  const opened =
    compatibleModels.get(key) ??
    createOpenAICompatible({
      apiKey,
      baseURL,
      fetch: (url, init) => (fetchOfCall.get(init?.signal as AbortSignal) as typeof fetch)(url, init),
      name: 'compatible',
      includeUsage: true,
      supportsStructuredOutputs: true,
    })(model);
  compatibleModels.set(key, opened);
  return opened;
}

export async function openEmbeddingModel(choice: ModelChoice, baseDir: string): Promise<EmbeddingModelV3> {
  const { provider, model } = choice;
  if (provider.type === 'anthropic') throw unusable(choice, 'MODEL_NOT_CONFIGURED', 'has no embedding models');
  const settings = await settingsOf(choice, baseDir, (body) => merged(body, provider.options));
  return provider.type === 'google'
    ? (await import('@ai-sdk/google')).createGoogleGenerativeAI(settings).embeddingModel(model)
    : (await import('@ai-sdk/openai')).createOpenAI(settings).embeddingModel(model);
}

async function settingsOf(choice: ModelChoice, baseDir: string, edit: BodyEdit, maxValueBytes?: number) {
  const { type, base_url, headers: configured = {} } = choice.provider;
  if (type === 'openai-compatible' && base_url === undefined)
    throw unusable(choice, 'MODEL_NOT_CONFIGURED', 'needs a `base_url`');
  const apiKey = await readKey(choice, baseDir);
  const headers = await readSettings(configured, baseDir).catch((error: CallError) => {
    throw unusable(choice, error.failure.code, `lacks a header: ${error.message}`);
  });
  const unfit = Object.entries(headers).find(([name, value]) => /[^\w.-]/.test(name) || /[^ -~]/.test(value));
  if (unfit) throw unusable(choice, 'MODEL_NOT_CONFIGURED', `has a header '${unfit[0]}' that HTTP cannot carry`);
  // Given no key at all, a vendor's package would send the one in its usual variable.
  return {
    apiKey: apiKey ?? '',
    ...wireOf(choice.provider, { hasKey: apiKey !== undefined, headers, edit, maxValueBytes }),
  };
}

/** `reasoning_effort` in the words of the vendors that have their own. */
function effortOf({ provider: { type, reasoning_effort: effort } }: ModelChoice): JSONObject | undefined {
  if (effort === undefined) return undefined;
  if (type === 'anthropic')
    return effort === 'none' ? { thinking: { type: 'disabled' } } : { output_config: { effort } };
  const thinkingConfig = effort === 'none' ? { thinkingBudget: 0 } : { thinkingLevel: effort };
  return type === 'google' ? { generationConfig: { thinkingConfig } } : undefined;
}

async function readKey(choice: ModelChoice, baseDir: string): Promise<string | undefined> {
  const { api_key, type, headers = {} } = choice.provider;
  const reference =
    api_key ?? (Object.keys(headers).some((name) => KEY_HEADER.test(name)) ? undefined : usualKey(type));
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
