import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

async function askSuite(path: string): Promise<string> {
  const reply = await fetch(process.env.FERMATA_TEST_PROVIDER + path);
  const text = await reply.text();
  if (!reply.ok) throw new Error(text);
  return text;
}

/** Resolves once dist/ is up to date. */
export const built = () => askSuite('/build');

/** A new namespace on the Temporal server that the whole suite shares. */
export async function createNamespace(): Promise<{ address: string; namespace: string }> {
  const [address, { Connection }] = await Promise.all([askSuite('/temporal'), import('@temporalio/client')]);
  const namespace = `test-${randomUUID()}`;
  const connection = await Connection.connect({ address });
  await connection.workflowService.registerNamespace({
    namespace,
    workflowExecutionRetentionPeriod: { seconds: 86_400 },
  });
  await connection.close();
  return { address, namespace };
}

/** A new folder with these files, removed when the suite ends. */
export function scratch(files: Record<string, string | Uint8Array> = {}): string {
  const dir = mkdtempSync(join(process.env.FERMATA_TEST_SCRATCH, 'case-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  return dir;
}

/** Polls until `probe` gives something truthy, and returns that. */
export async function until<T>(what: string, probe: () => T | Promise<T>, timeoutMs = 45_000): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(25)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${what}`);
}
