import { randomUUID } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach } from '@jest/globals';
import { CallError } from '../../schemas/calls.js';
import { type Config, configSchema } from '../../schemas/config.js';
import { LOCAL_CALLER, type RunIdentity } from '../../schemas/run.js';

/** A folder that goes when the test file ends. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'fermata-test-'));
  afterAll(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

/** Gives a function that closes a server after the test that started it. */
export function closingAfterEach() {
  const open: { close(): Promise<void> }[] = [];
  afterEach(() => Promise.all(open.splice(0).map((server) => server.close())));
  return async <Server extends (typeof open)[number]>(starting: Promise<Server>) => {
    const server = await starting;
    open.push(server);
    return server;
  };
}

/** Every test starts without the developer's own model settings, and may set variables freely. */
export function isolateEnvironment(): void {
  const clean = Object.entries(process.env).filter(
    ([name]) => !/^(OPENAI|ANTHROPIC|GOOGLE|GEMINI|FERMATA)_/.test(name),
  );
  const reset = () => void (process.env = Object.fromEntries(clean));
  reset();
  afterEach(reset);
}

export function configOf(settings: object, folder = tmpdir()): Config {
  return { ...configSchema.parse(settings), baseDir: folder, dataDir: folder } as Config;
}

export function runOf(overrides: Partial<RunIdentity> = {}): RunIdentity {
  return { ...LOCAL_CALLER, runId: randomUUID(), workflow: 'refund', ancestors: [], budgets: [], ...overrides };
}

export async function failureOf(call: Promise<unknown>) {
  const outcome = await call.catch((error) => error);
  if (outcome instanceof CallError) return outcome.failure;
  throw outcome instanceof Error ? outcome : new Error(`expected a failure, got ${JSON.stringify(outcome)}`);
}
