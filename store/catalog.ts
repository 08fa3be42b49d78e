import { randomUUID } from 'node:crypto';
import type { Plan } from '../schemas/plan.js';
import type { Caller } from '../schemas/run.js';
import type { Db } from './database.js';

/** A scope's commons or, with `owner`, that subject's private world. */
export interface World {
  scope: string;
  owner?: string;
}

export interface Definition {
  yaml: string;
  plan: Plan;
  /** The workflows that came with it, which its calls find before any in the catalog. */
  children: { yaml: string; plan: Plan }[];
}

export interface Revision extends Definition {
  revisionId: string;
}

const worldColumn = (owner?: string) => JSON.stringify(owner ?? null);
const nameColumn = (name: string) => JSON.stringify(name.trim().toLowerCase());

export class Catalog {
  constructor(private readonly db: Db) {}

  /** Makes each definition the current revision of its name, all or none. */
  publish({ scope, owner }: World, definitions: Definition[]): Promise<Revision[]> {
    return this.db.transaction().execute(async (db) => {
      const revisions: Revision[] = [];
      for (const definition of definitions) {
        const id = randomUUID();
        const address = { scope, world: worldColumn(owner), name: nameColumn(definition.plan.name) };
        await db
          .insertInto('workflow_revisions')
          .values({ ...address, id, body: JSON.stringify(definition), created_at_ms: Date.now() })
          .execute();
        await db
          .insertInto('workflows')
          .values({ ...address, revision_id: id })
          .onConflict((conflict) => conflict.columns(['scope', 'world', 'name']).doUpdateSet({ revision_id: id }))
          .execute();
        revisions.push({ ...definition, revisionId: id });
      }
      return revisions;
    });
  }

  /** The current revision in the caller's private world, or else in the commons. */
  async resolve(caller: Caller, name: string): Promise<Revision | undefined> {
    const rows = await this.visibleTo(caller)
      .select(['world', 'revision_id'])
      .where('name', '=', nameColumn(name))
      .execute();
    const current = rows.find(({ world }) => world !== worldColumn()) ?? rows[0];
    return current && this.revision(caller.scope, current.revision_id);
  }

  async revision(scope: string, revisionId: string): Promise<Revision | undefined> {
    const row = await this.db
      .selectFrom('workflow_revisions')
      .select('body')
      .where((revision) => revision.and({ scope, id: revisionId }))
      .executeTakeFirst();
    return row && { ...(JSON.parse(row.body) as Definition), revisionId };
  }

  async names(caller: Caller): Promise<string[]> {
    const rows = await this.visibleTo(caller).select('name').distinct().execute();
    return rows.map(({ name }) => JSON.parse(name) as string).sort();
  }

  private visibleTo({ scope, subject }: Caller) {
    const worlds = [worldColumn(subject), worldColumn()];
    return this.db.selectFrom('workflows').where('scope', '=', scope).where('world', 'in', worlds);
  }
}
