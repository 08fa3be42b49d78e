import type { DraftReceipt } from '../schemas/binding.js';
import type { Db } from './database.js';

export interface StoredDraft {
  receipt: DraftReceipt;
  yaml: string;
}

export class Drafts {
  constructor(private readonly db: Db) {}

  async put(scope: string, { receipt, yaml }: StoredDraft): Promise<void> {
    const columns = { receipt: JSON.stringify(receipt), yaml: JSON.stringify(yaml) };
    await this.db
      .insertInto('workflow_drafts')
      .values({ scope, id: receipt.draftId, ...columns })
      .onConflict((conflict) => conflict.columns(['scope', 'id']).doUpdateSet(columns))
      .execute();
  }

  async find(scope: string, id: string): Promise<StoredDraft | undefined> {
    const row = await this.inScope(scope).selectAll().where('id', '=', id).executeTakeFirst();
    return row && { receipt: JSON.parse(row.receipt) as DraftReceipt, yaml: JSON.parse(row.yaml) as string };
  }

  async list(scope: string): Promise<DraftReceipt[]> {
    const rows = await this.inScope(scope).select('receipt').orderBy('id').execute();
    return rows.map(({ receipt }) => JSON.parse(receipt) as DraftReceipt);
  }

  async delete(scope: string, id: string): Promise<void> {
    await this.db.deleteFrom('workflow_drafts').where('scope', '=', scope).where('id', '=', id).execute();
  }

  private inScope(scope: string) {
    return this.db.selectFrom('workflow_drafts').where('scope', '=', scope);
  }
}
