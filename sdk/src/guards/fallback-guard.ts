import type { Json, Reason } from '@spillway/contract';
import { copyData } from './copy-data.js';
import type { Guard, GuardHost } from './guard.js';
import { LastGood } from './last-good.js';

/** The answers that a rule gives for a call that was refused or failed. */
export class FallbackGuard implements Guard {
  private lastGood: LastGood | undefined = undefined;

  constructor(private readonly key: GuardHost) {}

  static isNeeded({ policy }: GuardHost): boolean {
    return policy.rule.fallback !== undefined;
  }

  get keepsAnswers(): boolean {
    return this.lastGood !== undefined;
  }

  configure(now: number): void {
    const bounds = this.key.policy.rule.fallback?.lastGood;
    this.lastGood = bounds && (this.lastGood ?? new LastGood()).configure(bounds, now);
  }

  keep(cacheKey: string, answer: unknown, now: number): void {
    try {
      this.lastGood?.keep(cacheKey, answer, now);
    } catch (error) {
      this.key.warnOnce('An answer could not be copied, so it is not kept as the last good one', error);
    }
  }

  lastGoodFor(reason: Reason, cacheKey: string): { value: unknown; ageMs: number } | undefined {
    return this.answers(reason) ? this.lastGood?.find(cacheKey, this.key.runtime.clock.now()) : undefined;
  }

  /** A copy, since one caller's changes must not reach the next. */
  valueFor(reason: Reason): Json | undefined {
    return this.answers(reason) ? (copyData(this.key.policy.rule.fallback?.value) as Json | undefined) : undefined;
  }

  private answers(reason: Reason): boolean {
    return this.key.policy.rule.fallback?.on?.includes(reason) ?? true;
  }
}
