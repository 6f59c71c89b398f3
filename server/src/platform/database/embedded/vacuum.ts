import { log } from '../../log.js';
import type { Engine } from './engine.js';
import type { Turns } from './turns.js';

const PAUSE_MS = 10_000;
/** After so many tries in a row a table's vacuum runs to its end, or steady changes would let it grow for ever. */
export const MOST_TIMES_GIVING_WAY = 30;
const CANCELLED = '57014';

/** Those of which 0.5% has changed, and those that the planner knows nothing about. The system's own are among them. */
const TABLES_DUE = `
  SELECT oid::regclass::text AS name FROM pg_class
  WHERE relkind = 'r' AND relpersistence <> 't' AND CASE
    WHEN relname = 'pg_statistic' THEN pg_stat_get_dead_tuples(oid) > 500
    ELSE greatest(pg_stat_get_mod_since_analyze(oid), pg_stat_get_dead_tuples(oid)) > 50 + 0.005 * reltuples
      OR relnamespace = 'public'::regnamespace AND NOT EXISTS (SELECT FROM pg_statistic WHERE starelid = pg_class.oid)
        AND pg_relation_size(oid) > 100000
  END`;

/** PGlite has no autovacuum. This stands in for it, and like it, is cancelled when a change needs the database. */
export class Vacuum {
  private readonly timesGivenWay = new Map<string, number>();
  private mayGiveWay = false;
  private hasGivenWay = false;
  private isFailing = false;
  private isStopped = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly engine: Pick<Engine, 'query' | 'wantCancel'>,
    private readonly turns: Turns,
  ) {}

  start(): void {
    if (this.isStopped) return;
    this.timer = setTimeout(() => void this.runOnce().then(() => this.start()), PAUSE_MS).unref();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
    this.engine.wantCancel(true);
  }

  giveWay(): void {
    if (!this.mayGiveWay) return;
    this.hasGivenWay = true;
    this.engine.wantCancel(true);
  }

  /** Never rejects. A table that fails does not keep the others waiting, and is logged once. */
  async runOnce(): Promise<void> {
    const failures: unknown[] = [];
    const note = (error: unknown): undefined => void failures.push(error);
    const due = await this.inTurn(() => this.engine.query(TABLES_DUE)).catch(note);
    for (const { name } of (due?.rows ?? []) as { name: string }[]) {
      await this.inTurn(() => this.vacuum(name)).catch(note);
    }
    if (failures.length > 0 && !this.isFailing) log.error({ err: failures[0] }, 'could not vacuum the database');
    this.isFailing = failures.length > 0;
  }

  private async inTurn<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
    const release = await this.turns.take({ isUrgent: false });
    try {
      return this.isStopped ? undefined : await work();
    } finally {
      release();
    }
  }

  /** A table whose vacuum is cancelled stays due, and keeps what was done for it. */
  private async vacuum(table: string): Promise<void> {
    const times = this.timesGivenWay.get(table) ?? 0;
    this.mayGiveWay = times < MOST_TIMES_GIVING_WAY;
    this.hasGivenWay = false;
    if (this.turns.hasUrgentWaiting) this.giveWay();
    try {
      await this.engine.query(`VACUUM (ANALYZE) ${table}`, [], { isCancellable: true });
      this.timesGivenWay.delete(table);
    } catch (error) {
      if ((error as { code?: string }).code !== CANCELLED) throw error;
      this.timesGivenWay.set(table, times + Number(this.hasGivenWay));
    } finally {
      this.mayGiveWay = false;
      this.engine.wantCancel(false);
    }
  }
}
