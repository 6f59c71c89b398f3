// The queue's table. Every operation is one statement, so it needs no connection of its own and works behind a pooler.
import { randomUUID } from 'node:crypto';
import { BACKLOG_BOUNDS, type Backlog } from '@spillway/contract';
import { attributeText } from '../guards/attributes.js';
import type { Attributes } from '../engine/types.js';
import type { Queues } from './queues.js';
import type { DeferredItem, Queryable } from './types.js';

/** For your own migrations, if the app may not create tables. It is safe to run again, and from many processes at once. */
export const DEFERRED_TABLE_SQL = `DO $$ BEGIN
  IF to_regclass('spillway_deferred') IS NOT NULL THEN RETURN; END IF;
  PERFORM pg_advisory_xact_lock(hashtext('spillway_deferred'));
  CREATE TABLE IF NOT EXISTS spillway_deferred (
    key text NOT NULL,
    id text NOT NULL,
    work text NOT NULL,
    deferred_at timestamptz NOT NULL DEFAULT now(),
    due_at timestamptz NOT NULL DEFAULT now(),
    attempts integer NOT NULL DEFAULT 0,
    holder text,
    dead boolean NOT NULL DEFAULT false,
    last_error text,
    PRIMARY KEY (key, id)
  );
  CREATE INDEX IF NOT EXISTS spillway_deferred_due ON spillway_deferred (key, dead, due_at);
END $$`;

/** An item is held by pushing its due time this far ahead, so a crashed worker's items come back by themselves. */
export const HOLD_MS = 15_000;

export interface Held {
  queue: string;
  id: string;
  holder: string;
  attempts: number;
  /** When the hold was asked for, on the monotonic clock. It began no earlier. */
  askedAt: number;
  payload: unknown;
  attributes?: Attributes;
}

export interface Unclaimed {
  queue: string;
  item: DeferredItem<unknown>;
}

const readWork = (work: string): Pick<Held, 'payload' | 'attributes'> => JSON.parse(work) as Held;

/** Its first three parameters are this service's queue, the ownerless queue and the provisional prefix. */
const IS_UNCLAIMED = 'key <> $1 AND (key = $2 OR left(key, length($3::text)) = $3)';

const fromNow = (parameter: string): string => `clock_timestamp() + ${parameter}::float8 * interval '1 millisecond'`;
const AGE_MS = `greatest(extract(epoch FROM now() - deferred_at) * 1000, 0)::float8`;

export class Store {
  constructor(
    private readonly database: Queryable,
    private readonly queues: () => Queues,
  ) {}

  /** Takes the place of a dead letter with the same id. Not `DO UPDATE`, which would lock a live item until the commit. */
  async add(transaction: Queryable, { id, payload, attributes }: DeferredItem<unknown>): Promise<void> {
    // Attributes are compared as text, and JSON cannot hold a bigint.
    const asText = Object.keys(attributes ?? {}).map((name) => [name, attributeText(attributes, name)] as const);
    const work = JSON.stringify({ payload, attributes: Object.fromEntries(asText) });
    await transaction.query(
      `WITH replaced AS (
         UPDATE spillway_deferred SET work = $3, dead = false, attempts = 0, last_error = NULL, deferred_at = now(), due_at = now()
         WHERE key = $1 AND id = $2 AND dead)
       INSERT INTO spillway_deferred (key, id, work) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
      [this.queues().own, id, work],
    );
  }

  /** Takes the item that has been due longest. The attempt is counted now, so that one that crashes its worker counts too. */
  async take(): Promise<Held | undefined> {
    const holder = randomUUID();
    const askedAt = performance.now();
    const queue = this.queues().own;
    const [row] = await this.rows<{ id: string; attempts: number; work: string }>(
      `UPDATE spillway_deferred SET holder = $2, attempts = attempts + 1, due_at = ${fromNow('$3')}
       WHERE key = $1 AND id = (
         SELECT id FROM spillway_deferred WHERE key = $1 AND NOT dead AND due_at <= now()
         ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
       RETURNING id, attempts, work`,
      [queue, holder, HOLD_MS],
    );
    return (
      row && {
        ...readWork(row.work),
        queue,
        id: row.id,
        attempts: row.attempts,
        holder,
        askedAt,
      }
    );
  }

  /** False if the item is no longer this holder's. */
  keepHolding(held: Held): Promise<boolean> {
    return this.update(held, `due_at = ${fromNow('$4')}`, [HOLD_MS]);
  }

  /** Finished work is deleted, even if another worker holds it by now. */
  async finish({ queue, id }: Held): Promise<void> {
    await this.rows('DELETE FROM spillway_deferred WHERE key = $1 AND id = $2', [queue, id]);
  }

  /** For an item that a guard refused, which is no attempt. It goes behind the others, so that one user's limit stops nobody else. */
  async putBack(held: Held, waitMs: number): Promise<void> {
    await this.update(held, `holder = NULL, attempts = attempts - 1, due_at = ${fromNow('$4')}`, [waitMs]);
  }

  /** With no `retryMs` the item becomes a dead letter. */
  async fail(held: Held, error: string, retryMs: number | undefined): Promise<void> {
    const storable = error.replace(/\p{Cc}/gu, ' ').slice(0, BACKLOG_BOUNDS.errorLength);
    await this.update(held, `holder = NULL, last_error = $4, dead = $5, due_at = ${fromNow('$6')}`, [
      storable,
      retryMs === undefined,
      retryMs ?? 0,
    ]);
  }

  async revive(ids: readonly string[] | undefined): Promise<number> {
    const revived = await this.rows(
      `UPDATE spillway_deferred SET dead = false, attempts = 0, due_at = now()
       WHERE key = $1 AND dead AND ($2::text[] IS NULL OR id = ANY ($2)) RETURNING id`,
      [this.queues().own, ids ?? null],
    );
    return revived.length;
  }

  /** A page of the items that have no owner, after `last`. */
  async unclaimed(last: Unclaimed | undefined, limit: number): Promise<Unclaimed[]> {
    const { own, bare, provisionalPrefix } = this.queues();
    const rows = await this.rows<{ key: string; id: string; work: string }>(
      `SELECT key, id, work FROM spillway_deferred WHERE ${IS_UNCLAIMED} AND (key, id) > ($4, $5) ORDER BY key, id LIMIT $6`,
      [own, bare, provisionalPrefix, last?.queue ?? '', last?.item.id ?? '', limit],
    );
    return rows.map(({ key, id, work }) => ({ queue: key, item: { id, ...readWork(work) } }));
  }

  /**
   * Moves another queue's items, all or only these, into this service's queue, unchanged. One that a worker holds stays
   * until it is let go. Where both queues have an id, the item that is here stands, unless it is a dead letter.
   */
  async moveIn(queue: string, ids?: readonly string[]): Promise<void> {
    const kept = ['work', 'deferred_at', 'due_at', 'attempts', 'dead', 'last_error'];
    await this.rows(
      `WITH moved AS (
         DELETE FROM spillway_deferred WHERE key = $2 AND ($3::text[] IS NULL OR id = ANY ($3))
           AND (holder IS NULL OR due_at <= now()) RETURNING *)
       INSERT INTO spillway_deferred (key, id, ${kept.join()}) SELECT $1::text, id, ${kept.join()} FROM moved
       ON CONFLICT (key, id) DO UPDATE SET ${kept.map((column) => `${column} = excluded.${column}`).join()}
         WHERE spillway_deferred.dead`,
      [this.queues().own, queue, ids ?? null],
    );
  }

  /** Brings in what was stored before the service's name was known. */
  async adoptProvisional(): Promise<void> {
    const { own, provisional } = this.queues();
    if (own !== provisional) await this.moveIn(provisional);
  }

  async backlog(): Promise<Required<Backlog>> {
    const { own, bare, provisionalPrefix } = this.queues();
    const [counts] = await this.rows<Omit<Backlog, 'key' | 'deadLetters'>>(
      `SELECT count(*) FILTER (WHERE NOT dead)::integer AS waiting, count(*) FILTER (WHERE dead)::integer AS dead,
         coalesce(max(${AGE_MS}) FILTER (WHERE NOT dead), 0) AS "oldestMs",
         (SELECT count(*)::integer FROM spillway_deferred WHERE ${IS_UNCLAIMED}) AS unclaimed
       FROM spillway_deferred WHERE key = $1`,
      [own, bare, provisionalPrefix],
    );
    const deadLetters = !counts?.dead
      ? []
      : await this.rows<Backlog['deadLetters'][number]>(
          `SELECT id, attempts, coalesce(last_error, '') AS error, ${AGE_MS} AS "ageMs" FROM spillway_deferred
           WHERE key = $1 AND dead ORDER BY due_at DESC LIMIT $2`,
          [own, BACKLOG_BOUNDS.deadLetters],
        );
    return { key: bare, waiting: 0, dead: 0, unclaimed: 0, oldestMs: 0, ...counts, deadLetters };
  }

  private async update({ queue, id, holder }: Held, assignments: string, values: unknown[]): Promise<boolean> {
    const text = `UPDATE spillway_deferred SET ${assignments} WHERE key = $1 AND id = $2 AND holder = $3 RETURNING id`;
    return (await this.rows(text, [queue, id, holder, ...values])).length > 0;
  }

  private async rows<Row>(text: string, values: unknown[]): Promise<Row[]> {
    return (await this.database.query(text, values)).rows as Row[];
  }
}
