import type { CompiledLimit } from '@spillway/contract';
import type { Priority } from '../../engine/types.js';

/** Absorbs the rounding in sums of fractions, so that ten tenths make one. */
export const EPSILON = 1e-9;

/** How much of a limit each priority may use. */
export class Headroom {
  private readonly shedAtPercent: number;
  private readonly reservePercent: number;

  /** With no limit given, every priority may use all of it. */
  constructor(limit?: CompiledLimit) {
    this.shedAtPercent = limit?.shedAtPercent ?? 100;
    this.reservePercent = limit?.reservePercent ?? 0;
  }

  /** The most that may be in use once a call is counted. Rounding never shuts a priority out of an idle limit. */
  ceiling(capacity: number, cost: number, priority: Priority | undefined): number {
    return priority === undefined && this.reservePercent === 0 ? capacity : this.ranked(capacity, cost, priority);
  }

  private ranked(capacity: number, cost: number, priority: Priority | undefined): number {
    if (priority === 'critical') return capacity;
    const unreserved = capacity - Math.floor((capacity * this.reservePercent) / 100);
    if (priority !== 'sheddable') return unreserved;
    return Math.min(unreserved, Math.max(cost, (capacity * this.shedAtPercent) / 100));
  }
}
