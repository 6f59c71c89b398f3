import type { CompiledRateLimit } from '@spillway/contract';
import type { AcquireOptions, Priority, SpendOptions } from '../../engine/types.js';
import type { Standing, Verdict } from '../../guards/limits/limiter.js';
import { pause } from '../../guards/time/timers.js';
import { RedisLimiter } from './redis-limiter.js';
import { Slice } from './slice.js';
import { termsOf, type Terms } from './terms.js';

/** For each priority. Redis has the counts, so forgetting a slice costs only a question. */
const MOST_SLICES = 10_000;
/** Longer values are kept by their Redis key, so that a slice's size does not depend on its value. */
const LONGEST_KEPT_VALUE = 100;

/** A rate limit counted on Redis, and spent from local slices. */
export class RedisRate extends RedisLimiter<CompiledRateLimit> {
  private terms: Terms | undefined;
  private exceptions = new Map<string, Terms | undefined>();
  private definition = '';
  private readonly slices: Record<Priority, Map<string, Slice>> = {
    sheddable: new Map(),
    normal: new Map(),
    critical: new Map(),
  };

  override check(value: string, demand: SpendOptions, now: number): Verdict {
    const slice = this.sliceOf(value, demand);
    if (!slice) return this.local.check(value, demand, now);
    const cost = this.costOf(demand);
    if (cost === 0 || slice.offers(cost, now)) return 'admit';
    if (slice.refuses(cost, now)) return 'refuse';
    return 'wait';
  }

  /** The local count of the whole quota stands in for a slice that has been forgotten. */
  goesOnCredit(value: string, demand: SpendOptions, now: number): boolean {
    const slice = this.sliceOf(value, demand);
    slice?.refill();
    const isCovered = slice?.allowsCredit(this.costOf(demand), this.evenShare, now) ?? false;
    return isCovered && this.local.check(value, demand, now) === 'admit';
  }

  override take(value: string, demand: SpendOptions, now: number): void {
    const slice = this.sliceOf(value, demand);
    slice?.spend(this.costOf(demand), now);
    if (slice) this.countLocally(value, demand, now);
    else this.local.take(value, demand, now);
  }

  override async wait(value: string, demand: AcquireOptions, now: number): Promise<boolean> {
    const slice = this.sliceOf(value, demand);
    if (!slice) return super.wait(value, demand, now);
    const turn = await slice.wait(this.costOf(demand));
    if (turn === 'refused') return false;
    if (turn === 'failed') return this.decideLocally(value, demand);
    if (turn >= 1) await pause(turn, demand.signal);
    if (demand.signal?.aborted) slice.refund(this.costOf(demand), performance.now());
    else this.countLocally(value, demand, performance.now());
    return !demand.signal?.aborted;
  }

  override refund(value: string, demand: SpendOptions, now: number): void {
    this.sliceOf(value, demand)?.refund(this.costOf(demand), now);
    this.local.refund(value, demand, now);
  }

  override remaining(value: string, demand: SpendOptions, now: number): number {
    return this.sliceOf(value, demand)?.remaining(this.costOf(demand), now) ?? super.remaining(value, demand, now);
  }

  override retryAfterMs(value: string, demand: SpendOptions, now: number): number {
    return (
      this.sliceOf(value, demand)?.retryAfterMs(this.costOf(demand), now) ?? super.retryAfterMs(value, demand, now)
    );
  }

  override standing(value: string, demand: SpendOptions, now: number): Standing {
    const local = super.standing(value, demand, now);
    const slice = this.sliceOf(value, demand);
    if (!slice) return local;
    const remaining = this.remaining(value, demand, now);
    return { ...local, remaining, resetMs: slice.resetMs(now), nextMs: slice.nextMs(now) };
  }

  override retune(limit: CompiledRateLimit, evenShare: number, now: number): void {
    super.retune(limit, evenShare, now);
    const definition = JSON.stringify(limit);
    if (definition === this.definition) return;
    this.definition = definition;
    this.giveBack();
    this.terms = termsOf(limit, limit);
    this.exceptions = new Map(limit.exceptions.map((exception) => [exception.value, termsOf(limit, exception)]));
  }

  giveBack(): void {
    for (const slices of Object.values(this.slices)) {
      for (const slice of slices.values()) slice.giveBack();
      slices.clear();
    }
  }

  protected upkeep(now: number): void {
    for (const slices of Object.values(this.slices)) {
      for (const [value, slice] of slices) if (!slice.upkeep(now)) slices.delete(value);
    }
  }

  private costOf(demand: SpendOptions): number {
    return demand.cost ?? this.limit.cost;
  }

  private countLocally(value: string, demand: SpendOptions, now: number): void {
    if (this.local.check(value, demand, now) === 'admit') this.local.take(value, demand, now);
  }

  /** Undefined when the local limiter decides: on the fallback, and for a rate that needs no counting. */
  private sliceOf(value: string, { priority }: SpendOptions): Slice | undefined {
    if (!this.onRedis) return undefined;
    const slices = this.slices[priority ?? 'normal'];
    const id = value.length > LONGEST_KEPT_VALUE ? this.store.keyOf([], value) : value;
    const known = slices.get(id);
    if (known) return known;
    const terms = this.exceptions.has(value) ? this.exceptions.get(value) : this.terms;
    if (!terms) return undefined;
    if (slices.size >= MOST_SLICES) forgetOldest(slices);
    const slice = new Slice(terms, priority, this.runnerFor(value));
    slices.set(id, slice);
    return slice;
  }
}

/** Many at once, since finding the first entry of a Map slows with each one deleted before it. */
function forgetOldest(slices: Map<string, Slice>): void {
  for (const [id, slice] of slices) {
    if (slices.size <= MOST_SLICES * 0.9) return;
    slice.giveBack();
    slices.delete(id);
  }
}
