import type { CompiledLimit } from '@spillway/contract';
import { RateLimiter, USED, type Quota } from './rate-limiter.js';
import type { Row } from './row.js';
import { windowQuota } from './window-quota.js';

const OPENED_AT = 1;

/** Counts from the first admitted call, and forgets everything one period later. */
export class FixedWindow extends RateLimiter<CompiledLimit<'fixed-window'>> {
  constructor() {
    super(2);
  }

  protected quotaOf(count: number, periodMs: number): Quota {
    return windowQuota(count, periodMs);
  }

  protected advance(row: Row, { periodMs }: Quota, now: number): number {
    if (row.get(USED) > 0 && now - row.get(OPENED_AT) < periodMs) return row.get(USED);
    row.set(USED, 0);
    row.set(OPENED_AT, now);
    return 0;
  }

  protected override reclaim(row: Row, _quota: Quota, amount: number, spentAt: number): number {
    return spentAt >= row.get(OPENED_AT) ? amount : 0;
  }

  protected msUntil(row: Row, { periodMs }: Quota, _target: number, now: number): number {
    return row.get(OPENED_AT) + periodMs - now;
  }
}
