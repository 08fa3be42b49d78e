import type { Kysely } from 'kysely';
import type { EndStatus, SagaStatus } from '../../schemas/run-view.js';

/**
 * Where a run's row stands with Temporal. `starting` and `closing` lie between two writes, and the reconciler finishes
 * them after a crash. `withdrawn` is a start that was refused, though Temporal may have heard it.
 */
export type Phase = 'starting' | 'started' | 'closing' | 'closed' | 'withdrawn';

export interface Tables {
  runs: {
    id: string;
    scope: string;
    workflow: string;
    parent_id: string | null;
    source_id: string | null;
    /** Shared by one subject's top-level runs of one catalog entry. */
    series: string | null;
    facts: string;
    status: 'running' | EndStatus;
    saga_status: SagaStatus;
    ending: string | null;
    phase: Phase;
    checked_at_ms: number;
    /** The Temporal execution that ended in a dead letter, once its rollback has been resumed. */
    reopened_after: string | null;
    last_event_id: number;
    started_at_ms: number;
    finished_at_ms: number | null;
    request_key: string | null;
    request_digest: string | null;
  };
  /** The large parts of a run, apart from the row that each event rewrites. */
  run_documents: { run_id: string; name: string; body: string };
}

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema
    .createTable('runs')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('scope', 'text', (column) => column.notNull())
    .addColumn('workflow', 'text', (column) => column.notNull())
    .addColumn('parent_id', 'text')
    .addColumn('source_id', 'text')
    .addColumn('series', 'text')
    .addColumn('facts', 'text', (column) => column.notNull())
    .addColumn('status', 'text', (column) => column.notNull())
    .addColumn('saga_status', 'text', (column) => column.notNull())
    .addColumn('ending', 'text')
    .addColumn('phase', 'text', (column) => column.notNull())
    .addColumn('checked_at_ms', 'double precision', (column) => column.notNull())
    .addColumn('reopened_after', 'text')
    .addColumn('last_event_id', 'integer', (column) => column.notNull())
    .addColumn('started_at_ms', 'double precision', (column) => column.notNull())
    .addColumn('finished_at_ms', 'double precision')
    .addColumn('request_key', 'text', (column) => column.unique())
    .addColumn('request_digest', 'text')
    .execute();
  const indexes = {
    runs_by_time: ['scope', 'started_at_ms', 'id'],
    runs_by_workflow: ['scope', 'workflow', 'started_at_ms'],
    runs_by_series: ['series', 'started_at_ms'],
    runs_by_parent: ['parent_id'],
    runs_by_source: ['source_id'],
    runs_by_phase: ['phase', 'checked_at_ms'],
    runs_by_end: ['finished_at_ms', 'id'],
    runs_by_saga: ['saga_status'],
  };
  for (const [name, columns] of Object.entries(indexes)) {
    await schema.createIndex(name).on('runs').columns(columns).execute();
  }
  await schema
    .createTable('run_documents')
    .addColumn('run_id', 'text')
    .addColumn('name', 'text')
    .addColumn('body', 'text', (column) => column.notNull())
    .addPrimaryKeyConstraint('run_documents_key', ['run_id', 'name'])
    .execute();
}
