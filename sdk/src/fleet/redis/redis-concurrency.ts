import type { CompiledLimit } from '@spillway/contract';
import type { AcquireOptions, Outcome, SpendOptions } from '../../engine/types.js';
import { Headroom } from '../../guards/limits/headroom.js';
import type { Standing, Verdict } from '../../guards/limits/limiter.js';
import { RedisLimiter } from './redis-limiter.js';
import { SlotPool } from './slot-pool.js';

/** For this long, a call that cannot wait goes by what the other instances were last seen to hold. */
const FRESH_MS = 1000;

/** So many calls at once over the whole fleet. Each call asks Redis, since a slot held idle is denied to the rest. */
export class RedisConcurrency extends RedisLimiter<CompiledLimit<'concurrency'>> {
  private headroom = new Headroom();
  private exceptions = new Map<string, number>();
  private readonly pools = new Map<string, SlotPool>();

  override release = (value: string, outcome: Outcome, latencyMs: number): void => {
    this.local.release?.(value, outcome, latencyMs);
    this.count(value, -1);
  };

  override check(value: string, demand: SpendOptions, now: number): Verdict {
    if (!this.onRedis) return this.local.check(value, demand, now);
    return this.ceilingOf(value, demand) === 0 ? 'refuse' : 'wait';
  }

  goesOnCredit(value: string, demand: SpendOptions, now: number): boolean {
    return this.remaining(value, demand, now) > 0;
  }

  override take(value: string, demand: SpendOptions, now: number): void {
    this.local.take(value, demand, now);
    this.count(value, 1);
  }

  override async wait(value: string, demand: AcquireOptions, now: number): Promise<boolean> {
    const answer = this.onRedis ? await this.waitOnRedis(value, demand, now) : 'failed';
    if (answer === 'granted') this.local.take(value, demand, performance.now());
    if (answer !== 'failed') return answer === 'granted';
    const admitted = await this.decideLocally(value, demand);
    if (admitted) this.count(value, 1);
    return admitted;
  }

  override refund(value: string, demand: SpendOptions, now: number): void {
    this.local.refund(value, demand, now);
    this.count(value, -1);
  }

  override remaining(value: string, demand: SpendOptions, now: number): number {
    if (!this.onRedis) return this.local.remaining(value, demand, now);
    const pool = this.pools.get(value);
    const others = pool && now - pool.others.at < FRESH_MS ? pool.others.slots : 0;
    return Math.max(0, this.ceilingOf(value, demand) - (pool?.running ?? 0) - others);
  }

  override standing(value: string, demand: SpendOptions, now: number): Standing {
    return { ...super.standing(value, demand, now), remaining: this.remaining(value, demand, now) };
  }

  override retune(limit: CompiledLimit<'concurrency'>, evenShare: number, now: number): void {
    super.retune(limit, evenShare, now);
    this.headroom = new Headroom(limit);
    this.exceptions = new Map(limit.exceptions.map(({ value, max }) => [value, max]));
  }

  /** Every slot that it holds is in use, and goes back when its call ends. Only the waiting calls are let go. */
  giveBack(): void {
    for (const pool of this.pools.values()) pool.dismiss();
  }

  protected upkeep(): void {
    for (const [value, pool] of this.pools) {
      if (pool.running > 0) pool.report();
      else if (pool.waiting === 0) this.pools.delete(value);
    }
  }

  private waitOnRedis(value: string, demand: AcquireOptions, now: number): ReturnType<SlotPool['wait']> {
    const { priority, signal } = demand;
    const queue = priority === 'sheddable' ? 0 : this.limit.queue;
    const until = now + this.limit.maxWaitMs;
    return this.poolOf(value).wait({ ceiling: this.ceilingOf(value, demand), priority, signal, queue, until });
  }

  private ceilingOf(value: string, { priority }: SpendOptions): number {
    return Math.floor(this.headroom.ceiling(this.exceptions.get(value) ?? this.limit.max, 1, priority));
  }

  /** Counted on the fallback too, so that Redis learns of the calls that are running when it returns. */
  private count(value: string, change: number): void {
    const pool = this.poolOf(value);
    pool.running += change;
    if (this.onRedis) pool.report();
    else if (pool.running === 0 && pool.waiting === 0) this.pools.delete(value);
  }

  private poolOf(value: string): SlotPool {
    let pool = this.pools.get(value);
    if (!pool) this.pools.set(value, (pool = new SlotPool(this.store.holder, this.runnerFor(value))));
    return pool;
  }
}
