import type { CompiledLimit } from '@spillway/contract';
import { EPSILON } from './headroom.js';
import type { Clock } from '../time/clock.js';
import { RateLimiter, USED, type Quota } from './rate-limiter.js';
import type { Row } from './row.js';
import { windowQuota } from './window-quota.js';

const SPENT_AT = 1;
/** When the newest slice began. The slices follow, newest first. */
const SLICE_AT = 2;
const NEWEST = 3;

/** Fewer slices with `by`, since each value has its own row. */
const SLICES = { whole: 100, perValue: 10 };

/**
 * Never admits more than the rate in any period. Calls are counted in slices of the period, and a slice is forgotten
 * only when all of it is a period old, so a call may be counted for up to one slice too long and never too short.
 */
export class SlidingWindow extends RateLimiter<CompiledLimit<'sliding-window'>> {
  private readonly slices: number;

  constructor(_clock: Clock, { by }: CompiledLimit) {
    const slices = by === undefined ? SLICES.whole : SLICES.perValue;
    super(NEWEST + slices + 1);
    this.slices = slices;
  }

  protected quotaOf(count: number, periodMs: number): Quota {
    return windowQuota(count, periodMs);
  }

  protected advance(row: Row, { periodMs }: Quota, now: number): number {
    if (row.get(USED) === 0) {
      row.set(SLICE_AT, now);
    } else if (now - row.get(SPENT_AT) >= periodMs) {
      this.shift(row, this.slices + 1);
      row.set(SLICE_AT, now);
    } else {
      const passed = Math.floor(((now - row.get(SLICE_AT)) * this.slices) / periodMs);
      if (passed > 0) {
        this.shift(row, passed);
        row.set(SLICE_AT, row.get(SLICE_AT) + (passed * periodMs) / this.slices);
      }
    }
    return row.get(USED);
  }

  protected override note(row: Row, amount: number, now: number): void {
    row.set(NEWEST, row.get(NEWEST) + amount);
    row.set(SPENT_AT, now);
  }

  protected override reclaim(row: Row, { periodMs }: Quota, amount: number, spentAt: number): number {
    const age = Math.max(0, Math.ceil(((row.get(SLICE_AT) - spentAt) * this.slices) / periodMs));
    if (age > this.slices) return 0;
    const counted = Math.min(amount, row.get(NEWEST + age));
    row.set(NEWEST + age, row.get(NEWEST + age) - counted);
    return counted;
  }

  protected msUntil(row: Row, { periodMs }: Quota, target: number, now: number): number {
    let age = this.slices + 1;
    for (let used = row.get(USED); age > 0 && used > target + EPSILON;) used -= row.get(NEWEST + --age);
    const forgottenAt = row.get(SLICE_AT) + ((this.slices + 1 - age) * periodMs) / this.slices;
    return Math.min(forgottenAt, row.get(SPENT_AT) + periodMs) - now;
  }

  private shift(row: Row, passed: number): void {
    let used = 0;
    for (let age = this.slices; age >= 0; age--) {
      const count = age >= passed ? row.get(NEWEST + age - passed) : 0;
      row.set(NEWEST + age, count);
      used += count;
    }
    row.set(USED, used);
  }
}
