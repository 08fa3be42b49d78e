import { randomBytes } from 'node:crypto';
import type { ContentArtifact, Revision } from '../schemas/content-artifacts.js';
import type { Db } from './database.js';
import type { Tables } from './migrations/files.js';

const ARTIFACT_ID = /^ca_[0-9a-f]{32}$/;

type Labels = Pick<ContentArtifact, 'title' | 'kind'>;

export interface RevisionDraft extends Omit<Revision, 'revision'> {
  inlineContent?: string;
}

const toArtifact = (row: Tables['content_artifacts']): ContentArtifact => ({
  artifactId: row.id,
  ...(JSON.parse(row.body) as Labels),
  currentRevision: row.current_revision,
  lastRevision: row.last_revision,
  createdAt: new Date(row.created_at_ms).toISOString(),
});

async function writeRevision(db: Db, artifactId: string, number: number, { inlineContent, ...facts }: RevisionDraft) {
  const revision: Revision = { revision: number, ...facts };
  const content = inlineContent === undefined ? null : JSON.stringify(inlineContent);
  await db
    .insertInto('content_revisions')
    .values({ artifact_id: artifactId, number, body: JSON.stringify(revision), content })
    .execute();
  return revision;
}

/** Only `find` and `list` know scopes: the rest take an artifact that one of them gave. */
export class ContentArtifacts {
  constructor(private readonly db: Db) {}

  async create(scope: string, labels: Labels, first: RevisionDraft): Promise<ContentArtifact> {
    const nowMs = Date.now();
    // The time comes first, so that ids sort by age.
    const id = `ca_${nowMs.toString(16).padStart(12, '0')}${randomBytes(10).toString('hex')}`;
    const row = {
      id,
      scope,
      body: JSON.stringify(labels),
      current_revision: 1,
      last_revision: 1,
      created_at_ms: nowMs,
    };
    await this.db.transaction().execute(async (db) => {
      await db.insertInto('content_artifacts').values(row).execute();
      await writeRevision(db, id, 1, first);
    });
    return toArtifact(row);
  }

  async find(scope: string, id: string): Promise<ContentArtifact | undefined> {
    const row = ARTIFACT_ID.test(id) ? await this.inScope(scope).where('id', '=', id).executeTakeFirst() : undefined;
    return row && toArtifact(row);
  }

  /** Newest first. */
  async list(scope: string, limit: number, beforeId?: string): Promise<ContentArtifact[]> {
    const all = this.inScope(scope).orderBy('id', 'desc').limit(limit);
    return (await (beforeId === undefined ? all : all.where('id', '<', beforeId)).execute()).map(toArtifact);
  }

  /** The new revision becomes the current one. */
  append({ artifactId }: ContentArtifact, draft: RevisionDraft): Promise<Revision> {
    return this.db.transaction().execute(async (db) => {
      const { last_revision } = await db
        .updateTable('content_artifacts')
        .set((row) => ({ last_revision: row('last_revision', '+', 1), current_revision: row('last_revision', '+', 1) }))
        .where('id', '=', artifactId)
        .returning('last_revision')
        .executeTakeFirstOrThrow();
      return writeRevision(db, artifactId, last_revision, draft);
    });
  }

  async pointAt({ artifactId }: ContentArtifact, revision: number): Promise<void> {
    await this.db
      .updateTable('content_artifacts')
      .set({ current_revision: revision })
      .where('id', '=', artifactId)
      .execute();
  }

  async revisions({ artifactId }: ContentArtifact): Promise<Revision[]> {
    const rows = await this.revisionsOf(artifactId).select('body').orderBy('number').execute();
    return rows.map(({ body }) => JSON.parse(body) as Revision);
  }

  async revision({ artifactId }: ContentArtifact, number: number): Promise<(Revision & RevisionDraft) | undefined> {
    const row = await this.revisionsOf(artifactId).selectAll().where('number', '=', number).executeTakeFirst();
    if (!row) return undefined;
    const inlineContent = row.content === null ? undefined : (JSON.parse(row.content) as string);
    return { ...(JSON.parse(row.body) as Revision), inlineContent };
  }

  async remove({ artifactId }: ContentArtifact): Promise<void> {
    await this.db.transaction().execute(async (db) => {
      await db.deleteFrom('content_artifacts').where('id', '=', artifactId).execute();
      await db.deleteFrom('content_revisions').where('artifact_id', '=', artifactId).execute();
    });
  }

  private inScope(scope: string) {
    return this.db.selectFrom('content_artifacts').selectAll().where('scope', '=', scope);
  }

  private revisionsOf(artifactId: string) {
    return this.db.selectFrom('content_revisions').where('artifact_id', '=', artifactId);
  }
}
