import { createCipheriv, createDecipheriv, hkdfSync, randomBytes, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, readFile, rm, writeFile } from 'node:fs/promises';
import type { Db } from './database.js';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** The answers to `secure_input` steps, encrypted, until their run ends. */
export class Secrets {
  constructor(
    private readonly db: Db,
    private readonly readKey: () => Promise<string>,
  ) {}

  async put(runId: string, value: string): Promise<string> {
    const ref = randomUUID();
    const sealed = await this.encrypt(ref, value);
    await this.db.insertInto('secrets').values({ run_id: runId, ref, sealed }).execute();
    // If the run ended meanwhile, nothing else would remove it. Writing to its row waits for an ending under way.
    const run = await this.db
      .updateTable('runs')
      .set((row) => ({ status: row.ref('status') }))
      .where('id', '=', runId)
      .returning('status')
      .executeTakeFirst();
    if (run && run.status !== 'running') await this.db.deleteFrom('secrets').where('run_id', '=', runId).execute();
    return ref;
  }

  async ofRuns(runIds: string[]): Promise<Map<string, string>> {
    const secrets = new Map<string, string>();
    if (runIds.length === 0) return secrets;
    const rows = await this.db.selectFrom('secrets').selectAll().where('run_id', 'in', runIds).execute();
    for (const { ref, sealed } of rows) secrets.set(ref, await this.decrypt(ref, sealed));
    return secrets;
  }

  /** For a secret that is kept elsewhere. It decrypts only under the same `ref`. */
  async encrypt(ref: string, value: string): Promise<string> {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, await this.keyFor(ref), nonce);
    const encrypted = Buffer.concat([cipher.update(value), cipher.final()]);
    return Buffer.concat([nonce, cipher.getAuthTag(), encrypted]).toString('base64');
  }

  async decrypt(ref: string, sealed: string): Promise<string> {
    return unseal(await this.keyFor(ref), Buffer.from(sealed, 'base64'));
  }

  private async keyFor(ref: string): Promise<Buffer> {
    return Buffer.from(hkdfSync('sha256', await this.readKey(), ref, 'fermata secret', 32));
  }
}

function unseal(key: Buffer, sealed: Buffer): string {
  const decipher = createDecipheriv(CIPHER, key, sealed.subarray(0, NONCE_BYTES));
  decipher.setAuthTag(sealed.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
  try {
    return Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]).toString();
  } catch (cause) {
    throw new Error('A stored secret cannot be decrypted. Give every Fermata process the same `secret_key`.', {
      cause,
    });
  }
}

/** Reads the key in a file, which the first process to need it generates. */
export async function generatedKey(path: string): Promise<string> {
  if (!existsSync(path)) {
    const draft = `${path}.${randomUUID()}`;
    await writeFile(draft, randomBytes(32).toString('hex'), { mode: 0o600, flush: true });
    try {
      // Unlike a rename, a link does not replace the key that another process has just made.
      await link(draft, path);
    } catch (error) {
      if (!existsSync(path)) throw error;
    } finally {
      await rm(draft);
    }
  }
  return (await readFile(path, 'utf8')).trim();
}
