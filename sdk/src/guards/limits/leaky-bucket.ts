import type { CompiledLimit, CompiledQuota } from '@spillway/contract';
import type { AcquireOptions, SpendOptions } from '../../engine/types.js';
import type { Clock, Timer } from '../time/clock.js';
import { Bucket } from './bucket.js';
import { EPSILON } from './headroom.js';
import type { Verdict } from './limiter.js';
import { Line } from './line.js';
import type { Quota } from './rate-limiter.js';

type LeakyBucketLimit = CompiledLimit<'leaky-bucket'>;

/** Timers are accurate to a millisecond, so a turn that is due within one is not missed at the end of `maxWait`. */
const TIMER_GRAIN_MS = 1;

/** One call may cost a period's count, or what drains in `maxWait`. One that costs more would block all others for long. */
export function mostPacedCost(
  { cost, maxWaitMs }: LeakyBucketLimit,
  { count, periodMs }: Omit<Quota, 'capacity'>,
): number {
  return Math.max(1, cost, count, (maxWaitMs * count) / periodMs);
}

class PacedLine extends Line {
  /** What the waiting calls have added to the backlog. */
  cost = 0;
  timer: Timer | undefined = undefined;
}

/** Spaces calls evenly. What is in use is the backlog, and a call goes when all that was ahead of it has drained. */
export class LeakyBucket extends Bucket<LeakyBucketLimit> {
  private maxWaitMs = 0;
  private mostCost = 0;
  private mostCostByValue = new Map<string, number>();
  private readonly lines = new Map<string, PacedLine>();

  constructor(private readonly clock: Clock) {
    super();
  }

  override check(value: string, options: SpendOptions, now: number): Verdict {
    const account = this.accountOf(value, now);
    const { count, periodMs } = account.quota;
    const backlog = this.usedOf(account, now);
    if (count === 0 || this.costsTooMuch(value, options)) return 'refuse';
    if (backlog <= EPSILON) return 'admit';
    const longest = this.headroom.ceiling((this.maxWaitMs * count) / periodMs, 0, options.priority);
    return backlog <= longest + EPSILON ? 'wait' : 'refuse';
  }

  override take(value: string, options: SpendOptions, now: number): number {
    super.take(value, options, now);
    return this.remaining(value, options, now);
  }

  wait(value: string, options: AcquireOptions, now: number): Promise<boolean> {
    const line = this.lines.get(value) ?? new PacedLine(this.clock);
    const spent = { cost: this.costOf(options) };
    this.lines.set(value, line);
    this.take(value, spent, now);
    line.cost += spent.cost;
    const turn = line.join(options.signal, {
      maxWaitMs: this.maxWaitMs + TIMER_GRAIN_MS,
      lastChance: () => this.pace(value, line, this.clock.now()),
      left: (admitted) => {
        line.cost -= spent.cost;
        if (!admitted) this.refund(value, spent, this.clock.now());
        if (line.size > 0) return;
        this.clock.stopTimer(line.timer);
        this.lines.delete(value);
      },
    });
    if (line.size === 1) this.pace(value, line, now);
    return turn;
  }

  override remaining(value: string, options: SpendOptions, now: number): number {
    if (this.check(value, options, now) !== 'admit') return 0;
    return this.accountOf(value, now).quota.count === Infinity ? Infinity : 1;
  }

  override retryAfterMs(value: string, options: SpendOptions, now: number): number {
    if (this.costsTooMuch(value, options)) return Math.ceil(this.accountOf(value, now).quota.periodMs);
    return super.retryAfterMs(value, options, now);
  }

  override retune(limit: LeakyBucketLimit, share: number, now: number): void {
    this.maxWaitMs = limit.maxWaitMs;
    const mostCostAt = (rate: CompiledQuota['rate']): number =>
      rate === undefined ? Infinity : mostPacedCost(limit, rate);
    this.mostCost = mostCostAt(limit.rate);
    this.mostCostByValue = new Map(limit.exceptions.map(({ value, rate }) => [value, mostCostAt(rate)]));
    super.retune(limit, share, now);
    for (const [value, line] of this.lines) this.pace(value, line, now);
  }

  close(): void {
    for (const line of this.lines.values()) while (line.first !== undefined) line.first.leave(true);
  }

  protected quotaOf(count: number, periodMs: number): Quota {
    return { count, periodMs, capacity: Math.max(count, 1) };
  }

  protected override mostUsedFor(): number {
    return 0;
  }

  private costsTooMuch(value: string, options: SpendOptions): boolean {
    return this.costOf(options) > (this.mostCostByValue.get(value) ?? this.mostCost) + EPSILON;
  }

  /** Lets go the calls whose turn has come, and sets a timer for the next. */
  private pace(value: string, line: PacedLine, now: number): void {
    this.clock.stopTimer(line.timer);
    while (line.first !== undefined) {
      const account = this.accountOf(value, now);
      const { count, periodMs } = account.quota;
      const ahead = this.usedOf(account, now) - line.cost;
      if (count > 0 && ahead > EPSILON) {
        line.timer = this.clock.startTimer(
          () => this.pace(value, line, this.clock.now()),
          (ahead * periodMs) / count - 1e-6,
        );
        return;
      }
      line.first.leave(count > 0);
    }
  }
}
