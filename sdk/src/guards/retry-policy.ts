import type { Compiled } from '@spillway/contract';

/** Retries that may be saved up, so that a quiet key can retry at all. */
const MOST_SAVED = 10;

/** When to try again: full jitter on a doubling back-off, within a budget that first tries earn. */
export class RetryPolicy {
  readonly shadow: boolean;
  /** In hundredths of a retry, so that whole percentages add up exactly. */
  private saved: number;

  constructor(
    private readonly retry: Compiled<'retry'>,
    previous: RetryPolicy | undefined,
  ) {
    this.shadow = retry.mode === 'shadow';
    this.saved = previous?.saved ?? MOST_SAVED * 100;
  }

  countFirstTry(): void {
    this.saved = Math.min(MOST_SAVED * 100, this.saved + this.retry.budgetPercent);
  }

  /** Spends from the budget if try number `attempt` may be followed by another, no sooner than `retryAfterMs`. */
  claim(attempt: number, retryAfterMs: number): boolean {
    if (attempt >= this.retry.attempts || retryAfterMs > this.retry.maxBackoffMs || this.saved < 100) return false;
    this.saved -= 100;
    return true;
  }

  delayAfter(attempt: number): number {
    return Math.random() * Math.min(this.retry.maxBackoffMs, this.retry.backoffMs * 2 ** (attempt - 1));
  }
}
