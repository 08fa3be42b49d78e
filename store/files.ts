import { randomBytes } from 'node:crypto';
import { artifactIdOf, type FileRef } from '../schemas/files.js';
import type { Blobs } from './blobs.js';
import type { Db } from './database.js';
import { sql } from './kysely.js';
import type { Tables } from './migrations/files.js';

const INCOMPLETE_MS = 3_600_000;
const FILES_PER_SWEEP = 200;
const FILE_ID = /^file_[0-9a-f]{32}$/;

type NewFile = Omit<FileRef, 'fileId' | 'artifactId' | 'sizeBytes' | 'sha256' | 'createdAtUnixMs' | 'expiresAtUnixMs'>;

const toRef = ({ descriptor, run_id }: Tables['files']): FileRef => ({
  ...(JSON.parse(descriptor ?? '{}') as FileRef),
  ownerRunId: run_id ?? undefined,
});

/** Whether a run that owns or holds the file has yet to end. */
const isInUse = sql<boolean>`exists (
  select 1 from runs where runs.status = 'running' and runs.id in (
    select files.run_id union all select file_holds.run_id from file_holds where file_holds.file_id = files.id))`;

/** Each file's bytes are kept under its own id, so that they can expire before a run is forgotten. */
export class Files {
  constructor(
    private readonly db: Db,
    private readonly blobs: Blobs,
  ) {}

  /** The row comes first, so that the sweep finds whatever a crash leaves behind. */
  async add({ ownerRunId, ...facts }: NewFile, bytes: Uint8Array, ttlMs: number): Promise<FileRef> {
    const fileId = `file_${randomBytes(16).toString('hex')}`;
    const nowMs = Date.now();
    await this.db
      .insertInto('files')
      .values({ id: fileId, scope: facts.ownerScopeId, run_id: ownerRunId, expires_at_ms: nowMs + INCOMPLETE_MS })
      .execute();
    const file: FileRef = {
      fileId,
      artifactId: artifactIdOf(fileId),
      ...facts,
      sizeBytes: bytes.length,
      sha256: await this.blobs.put(fileId, bytes),
      createdAtUnixMs: nowMs,
      expiresAtUnixMs: nowMs + Math.round(ttlMs),
    };
    await this.db
      .updateTable('files')
      .set({ descriptor: JSON.stringify(file), expires_at_ms: file.expiresAtUnixMs })
      .where('id', '=', fileId)
      .execute();
    return { ...file, ownerRunId };
  }

  /** A file that is complete, has not expired and belongs to the scope. */
  async find(scope: string, fileId: string | undefined): Promise<FileRef | undefined> {
    if (fileId === undefined || !FILE_ID.test(fileId)) return undefined;
    const row = await this.readable(scope).where('id', '=', fileId).executeTakeFirst();
    return row && toRef(row);
  }

  async ownedBy(scope: string, runId: string): Promise<FileRef[]> {
    const rows = await this.readable(scope).where('run_id', '=', runId).orderBy('expires_at_ms').execute();
    return rows.map(toRef);
  }

  read({ fileId, sha256 }: FileRef): Promise<Buffer> {
    return this.blobs.get(fileId, sha256);
  }

  /** Gives the file with its owner, which is the first run to claim it. */
  async claim(file: FileRef, runId: string): Promise<FileRef> {
    const { fileId, ownerScopeId } = file;
    await this.db
      .updateTable('files')
      .set({ run_id: runId })
      .where('id', '=', fileId)
      .where('run_id', 'is', null)
      .execute();
    return (await this.find(ownerScopeId, fileId)) ?? file;
  }

  /** Keeps files from expiring until the run has ended, as its own files are. */
  async hold(files: FileRef[], runId: string): Promise<void> {
    if (files.length === 0) return;
    await this.db
      .insertInto('file_holds')
      .values(files.map(({ fileId }) => ({ file_id: fileId, run_id: runId })))
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  /** It expires first and loses its row last, so that the sweep finishes a removal that was cut off. */
  async remove(fileId: string): Promise<void> {
    await this.db.updateTable('files').set({ descriptor: null, expires_at_ms: 0 }).where('id', '=', fileId).execute();
    await this.blobs.removeRun(fileId);
    await this.db.deleteFrom('file_holds').where('file_id', '=', fileId).execute();
    await this.db.deleteFrom('files').where('id', '=', fileId).execute();
  }

  /** Removes the files that have expired or were never completed, and counts them. */
  async sweep(nowMs = Date.now()): Promise<number> {
    const expired = this.db
      .selectFrom('files')
      .select('id')
      .where('expires_at_ms', '<=', nowMs)
      .where((file) => file('descriptor', 'is', null).or(file.not(isInUse)))
      .limit(FILES_PER_SWEEP);
    let count = 0;
    for (let rows = await expired.execute(); rows.length > 0; rows = await expired.execute()) {
      for (const { id } of rows) await this.remove(id);
      count += rows.length;
    }
    return count;
  }

  private readable(scope: string) {
    return this.db
      .selectFrom('files')
      .selectAll()
      .where('scope', '=', scope)
      .where('descriptor', 'is not', null)
      .where((file) => file('expires_at_ms', '>', Date.now()).or(isInUse));
  }
}
