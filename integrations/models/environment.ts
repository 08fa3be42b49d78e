import type { ProviderConfig } from '../../schemas/config.js';

interface Vendor {
  type: 'openai' | 'anthropic' | 'google';
  keyVariables: [string, ...string[]];
  urlVariable: string;
}

const VENDORS: Vendor[] = [
  { type: 'openai', keyVariables: ['OPENAI_API_KEY'], urlVariable: 'OPENAI_BASE_URL' },
  { type: 'anthropic', keyVariables: ['ANTHROPIC_API_KEY'], urlVariable: 'ANTHROPIC_BASE_URL' },
  {
    type: 'google',
    keyVariables: ['GOOGLE_GENERATIVE_AI_API_KEY', 'GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    urlVariable: 'GOOGLE_GEMINI_BASE_URL',
  },
];

export const KEY_VARIABLES = VENDORS.flatMap(({ keyVariables }) => keyVariables);

export const variable = (name: string) => process.env[name]?.trim() || undefined;

/** A reference to the vendor's usual key variable, whether or not it is set. */
export function usualKey(type: ProviderConfig['type']): string | undefined {
  const names = VENDORS.find((vendor) => vendor.type === type)?.keyVariables;
  return names && `env:${names.find(variable) ?? names[0]}`;
}

/** The providers that the usual variables describe, each named for its vendor. */
export function environmentProviders(): Map<string, ProviderConfig> {
  const providers = new Map<string, ProviderConfig>();
  for (const { type, keyVariables, urlVariable } of VENDORS) {
    const key = keyVariables.find(variable);
    const url = variable(urlVariable);
    // OPENAI_BASE_URL mostly points at a look-alike, which speaks chat completions and may want no key.
    const isCompatible = type === 'openai' && url !== undefined && URL.parse(url)?.host !== 'api.openai.com';
    if (key === undefined && !isCompatible) continue;
    providers.set(type, {
      type: isCompatible ? 'openai-compatible' : type,
      base_url: url,
      api_key: key && `env:${key}`,
    });
  }
  return providers;
}

/** Decides between several vendors' keys by the model that is asked for. */
export function vendorOf(model: string | undefined): string | undefined {
  if (model?.startsWith('claude')) return 'anthropic';
  return model?.startsWith('gemini') ? 'google' : undefined;
}
