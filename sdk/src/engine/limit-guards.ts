import type { CompiledLimit } from '@spillway/contract';
import type { Limiter, Verdict } from '../guards/limits/limiter.js';
import type { LimitStanding, SpendOptions } from './types.js';

/** Builds the counters of a limit. Limits with `scope: fleet` may be given a factory of their own. */
export type LimiterFactory = (limit: CompiledLimit, key: string) => Limiter;

/** One limit of one key: its definition, which edits replace, and its counters, which outlive them. */
export class LimitGuard {
  name = '';
  shadow = false;
  showsValues = false;
  retired = false;
  /** Lets a guard stand as its own `Claim`. */
  readonly guard: LimitGuard = this;
  readonly by: string | undefined;
  readonly holdsSlots: boolean;
  /** The `by` value and the verdict of the call being decided, kept here so that a decision allocates nothing. */
  value = '';
  verdict: Verdict = 'admit';

  constructor(
    public limit: CompiledLimit,
    readonly limiter: Limiter,
  ) {
    this.by = limit.by;
    this.holdsSlots = limiter.release !== undefined;
  }

  /** Whether these counters mean the same under another definition. */
  canBecome(limit: CompiledLimit): boolean {
    const isFleet = (each: CompiledLimit): boolean => each.scope === 'fleet';
    return limit.algorithm === this.limit.algorithm && limit.by === this.by && isFleet(limit) === isFleet(this.limit);
  }

  retune(fleetShare: number, now: number): void {
    const { limit } = this;
    this.name = limit.name;
    this.shadow = limit.mode === 'shadow';
    this.showsValues = limit.showValues;
    this.limiter.retune(limit, limit.scope === 'fleet' ? fleetShare : 1, now);
  }

  retire(): void {
    this.retired = true;
    this.limiter.close?.();
  }

  standing(value: string, demand: SpendOptions, now: number): LimitStanding {
    return { name: this.name, algorithm: this.limit.algorithm, ...this.limiter.standing(value, demand, now) };
  }
}

/** Limits that never make a call wait come first and slots last, so that no slot is held through another's wait. */
const turnOf = ({ holdsSlots, limiter }: LimitGuard): number => (holdsSlots ? 2 : 0) + (limiter.wait ? 1 : 0);

/** Guards for `limits`, reusing the old one of the same name or, for a renamed limit, of the same kind and size. */
export function matchLimits(
  old: readonly LimitGuard[],
  limits: readonly CompiledLimit[],
  create: (limit: CompiledLimit) => Limiter,
): LimitGuard[] {
  const unclaimed = new Set(old);
  const claim = (fits: (guard: LimitGuard) => boolean): LimitGuard | undefined => {
    const guard = [...unclaimed].find(fits);
    if (guard !== undefined) unclaimed.delete(guard);
    return guard;
  };
  const byName = limits.map((limit) => claim((guard) => guard.name === limit.name && guard.canBecome(limit)));
  const guards = limits.map((limit, index) => {
    const isRenamed = (guard: LimitGuard): boolean => guard.canBecome(limit) && sizeOf(guard.limit) === sizeOf(limit);
    const guard = byName[index] ?? claim(isRenamed) ?? new LimitGuard(limit, create(limit));
    guard.limit = limit;
    return guard;
  });
  for (const guard of unclaimed) guard.retire();
  return guards.sort((a, b) => turnOf(a) - turnOf(b));
}

function sizeOf(limit: CompiledLimit): string | number {
  return 'rate' in limit ? `${limit.rate.count}/${limit.rate.periodMs}` : limit.max;
}
