import type { CompiledLimit } from '@spillway/contract';
import { Bucket } from './bucket.js';
import { USED, type Account, type Quota } from './rate-limiter.js';
import type { Row } from './row.js';

const COLD_SHARE = 1 / 3;

/** Admits a burst at once, and then keeps to the rate. */
export class TokenBucket extends Bucket<CompiledLimit<'token-bucket'>> {
  private warmUpMs = 0;
  private coldAt = 0;
  private calledAt = -Infinity;

  override retune(limit: CompiledLimit<'token-bucket'>, share: number, now: number): void {
    // A limit that is given a warm-up while it is busy is already warm.
    if (this.warmUpMs === 0) this.coldAt = -Infinity;
    this.warmUpMs = limit.warmUpMs;
    super.retune(limit, share, now);
  }

  protected quotaOf(count: number, periodMs: number, burst = count): Quota {
    return { count, periodMs, capacity: burst };
  }

  protected override note(_row: Row, _amount: number, now: number): void {
    this.calledAt = now;
  }

  /** A lowered limit starts with no tokens, and not with fewer than none. */
  protected override refit(row: Row, { capacity }: Quota): void {
    row.set(USED, Math.min(row.get(USED), capacity));
  }

  protected override accountOf(value: string, now: number): Account {
    const account = super.accountOf(value, now);
    return this.warmUpMs === 0 ? account : this.warmed(account, now);
  }

  private warmed(account: Account, now: number): Account {
    if (now - this.calledAt >= this.warmUpMs) this.coldAt = now;
    if (now - this.coldAt >= this.warmUpMs || account.quota.count === Infinity) return account;
    const warmth = COLD_SHARE + ((1 - COLD_SHARE) * (now - this.coldAt)) / this.warmUpMs;
    const { count, periodMs, capacity } = account.quota;
    const warmCapacity = Math.max(capacity * warmth, Math.min(capacity, this.costOf({})));
    return { row: account.row, quota: { count: count * warmth, periodMs, capacity: warmCapacity } };
  }
}
