import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** Large values, each kept once per run under the hash of its content. */
export interface Blobs {
  put(runId: string, bytes: Uint8Array): Promise<string>;
  get(runId: string, hash: string): Promise<Buffer>;
  removeRun(runId: string): Promise<void>;
  close?(): void;
}

export const sha256 = (content: string | Uint8Array) => createHash('sha256').update(content).digest('hex');

/** A run id holds step ids, which may be anything. */
export const folderName = (runId: string) => sha256(runId).slice(0, 32);

export function checkedHash(hash: string): string {
  if (/^[0-9a-f]{64}$/.test(hash)) return hash;
  throw new Error(`'${hash}' is not the hash of a stored value.`);
}

export function folderBlobs(root: string): Blobs {
  const folderOf = (runId: string) => join(root, folderName(runId));
  return {
    async put(runId, bytes) {
      const hash = sha256(bytes);
      const path = join(folderOf(runId), hash);
      if (existsSync(path)) return hash;
      const draft = `${path}.${randomUUID()}`;
      await mkdir(folderOf(runId), { recursive: true });
      await writeFile(draft, bytes, { flush: true });
      await rename(draft, path);
      return hash;
    },
    async get(runId, hash) {
      return readFile(join(folderOf(runId), checkedHash(hash)));
    },
    removeRun: (runId) => rm(folderOf(runId), { recursive: true, force: true }),
  };
}
