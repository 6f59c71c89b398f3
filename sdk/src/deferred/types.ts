import type { Duration, Rate } from '@spillway/contract';
import type { Attributes } from '../engine/types.js';
import type { Logger } from '../telemetry/logger.js';

/** A `pg` pool or client, or anything else that runs one PostgreSQL statement with `$1` parameters. */
export interface Queryable {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
}

export interface DeferredItem<Payload> {
  /** Names the work, such as an order's id. Deferring an id that is already waiting changes nothing; a dead letter's is replaced. */
  id: string;
  /** Stored as JSON. */
  payload: Payload;
  /** What the key's guards read when the work is replayed. */
  attributes?: Attributes;
}

export interface ReplayContext {
  /** The item's id. Work is replayed at least once, so the receiver must ignore a key that it has seen. */
  idempotencyKey: string;
  /** 1 for the first replay. */
  attempt: number;
  /** Aborts on the rule's timeout, or if this worker loses its hold on the item. */
  signal: AbortSignal;
}

export interface DeferredOptions<Payload> {
  /** The key whose recovery is waited for, and through whose guards the work is replayed. */
  key: string;
  /** The app's own database. */
  database: Queryable;
  replay: (payload: Payload, context: ReplayContext) => unknown;
  /** How fast this worker replays. Defaults to `10/s`. */
  rate?: Rate;
  /** How many items this worker replays at once. Defaults to 4. */
  concurrency?: number;
  /** Replays before an item becomes a dead letter. Defaults to 20. */
  attempts?: number;
  /** The wait after the first failure. It doubles with each, up to an hour. Defaults to `1s`. */
  backoff?: Duration;
  /** False marks a business error, which no retry will mend: the item becomes a dead letter at once. */
  isFailure?: (error: unknown) => boolean;
  /**
   * Says whether an item that has no owner, such as one stored by 0.1.0, is this service's in this environment. Until
   * a worker says so, the item is only counted. Another service's item may have another shape.
   */
  claim?: (item: DeferredItem<unknown>) => boolean;
  logger?: Logger;
}
