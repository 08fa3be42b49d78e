import { readCredential } from '../credentials.js';

/** Headers or environment variables, with each `env:` and `file:` read. */
export async function readSettings(settings: Record<string, string>, baseDir: string): Promise<Record<string, string>> {
  const entries = Object.entries(settings).map(
    async ([name, value]) => [name, await readCredential(value, baseDir)] as const,
  );
  return Object.fromEntries(await Promise.all(entries));
}
