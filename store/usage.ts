// Only top-level runs are counted, each with all that its descendants spent, so that nothing is counted twice.
import type { UsageFigures } from '../schemas/usage.js';
import type { Db } from './database.js';
import { sql } from './kysely.js';

/** Every time zone's days begin on a quarter of an hour. */
const SLOT_MS = 900_000;

interface UsageSpan {
  scope: string;
  fromMs: number;
  /** Not included. */
  untilMs: number;
}

const sumOf = (column: string) => sql<number>`coalesce(sum(${sql.ref(column)}), 0)`;
const figuresFrom = (table: 'spending' | 'paid_calls') =>
  [
    sql<number>`count(distinct runs.id)`.as('runs'),
    sql<number>`count(distinct case when runs.status = 'failed' then runs.id end)`.as('failures'),
    sumOf(`${table}.prompt_tokens`).as('promptTokens'),
    sumOf(`${table}.completion_tokens`).as('completionTokens'),
    sumOf(`${table}.cost_usd`).as('costUsd'),
  ] as const;

export type Tally = Omit<UsageFigures, 'totalTokens'>;

export class UsageTallies {
  constructor(private readonly db: Db) {}

  /** By the quarter of an hour in which the runs started. */
  async byTime(span: UsageSpan): Promise<(Tally & { atMs: number })[]> {
    const slot = sql<number>`cast(runs.started_at_ms as bigint) / ${sql.lit(SLOT_MS)}`;
    const rows = await this.withSpending(span).select(slot.as('slot')).groupBy(slot).execute();
    return rows.map(({ slot, ...tally }) => ({ ...tally, atMs: slot * SLOT_MS }));
  }

  async byWorkflow(span: UsageSpan): Promise<(Tally & { key: string })[]> {
    const rows = await this.withSpending(span).select('runs.folded_name as key').groupBy('runs.folded_name').execute();
    return rows.map(withTextKey);
  }

  /** A run counts once for each model that it called. */
  async byModel(span: UsageSpan): Promise<(Tally & { key: string })[]> {
    const rows = await this.roots(span)
      .innerJoin('paid_calls', 'paid_calls.root_id', 'runs.id')
      .select([...figuresFrom('paid_calls'), 'paid_calls.model as key'])
      .groupBy('paid_calls.model')
      .execute();
    return rows.map(withTextKey);
  }

  private withSpending(span: UsageSpan) {
    return this.roots(span).leftJoin('spending', 'spending.run_id', 'runs.id').select(figuresFrom('spending'));
  }

  private roots({ scope, fromMs, untilMs }: UsageSpan) {
    return this.db
      .selectFrom('runs')
      .where('runs.scope', '=', scope)
      .where('runs.started_at_ms', '>=', fromMs)
      .where('runs.started_at_ms', '<', untilMs)
      .where('runs.parent_id', 'is', null)
      .where('runs.phase', '!=', 'withdrawn');
  }
}

const withTextKey = (row: Tally & { key: string | null }) => ({ ...row, key: JSON.parse(row.key ?? '""') as string });
