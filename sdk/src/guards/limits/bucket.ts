import type { CompiledRateLimit } from '@spillway/contract';
import { RateLimiter, USED, type Quota } from './rate-limiter.js';
import type { Row } from './row.js';

const DRAINED_AT = 1;

/** Use that drains away evenly, at the rate. */
export abstract class Bucket<Definition extends CompiledRateLimit> extends RateLimiter<Definition> {
  constructor() {
    super(2);
  }

  protected advance(row: Row, { count, periodMs }: Quota, now: number): number {
    const used = Math.max(0, row.get(USED) - (Math.max(0, now - row.get(DRAINED_AT)) * count) / periodMs);
    row.set(USED, used);
    row.set(DRAINED_AT, now);
    return used;
  }

  protected msUntil(row: Row, { count, periodMs }: Quota, target: number): number {
    return ((row.get(USED) - target) * periodMs) / count;
  }
}
