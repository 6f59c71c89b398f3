import type { BreakerTransition, Compiled } from '@spillway/contract';
import type { Tally } from './call-window.js';

/** Why a breaker moves. Rates are percentages. */
export type Cause = Pick<BreakerTransition, 'reason' | 'measured' | 'threshold'>;

/** Decides when a breaker trips. A threshold that the rule leaves out is never reached. */
export class Thresholds {
  readonly slowMs: number;
  private readonly errorRate: number;
  private readonly slowCallRate: number;
  private readonly errorCount: number;
  private readonly consecutiveFailures: number;
  private readonly minCalls: number;

  constructor(breaker: Compiled<'breaker'>) {
    this.errorRate = breaker.errorRatePercent ?? Infinity;
    this.slowCallRate = breaker.slowCallRatePercent ?? Infinity;
    this.slowMs = breaker.slowCallMs ?? Infinity;
    this.errorCount = breaker.errorCount ?? Infinity;
    this.consecutiveFailures = breaker.consecutiveFailures ?? Infinity;
    this.minCalls = breaker.minCalls;
  }

  reached({ calls, failures, slow }: Readonly<Tally>, failuresInARow: number): Cause | undefined {
    if (failures === 0 && slow === 0) return undefined;
    return (
      this.compare('consecutiveFailures', failuresInARow) ??
      this.compare('errorCount', failures) ??
      (calls < this.minCalls
        ? undefined
        : (this.compare('errorRate', (failures * 100) / calls) ?? this.compare('slowCallRate', (slow * 100) / calls)))
    );
  }

  private compare(
    reason: 'errorRate' | 'slowCallRate' | 'errorCount' | 'consecutiveFailures',
    measured: number,
  ): Cause | undefined {
    const threshold = this[reason];
    return measured >= threshold ? { reason, measured: Math.round(measured * 100) / 100, threshold } : undefined;
  }
}
