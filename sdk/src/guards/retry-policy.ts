import { RULE_DEFAULTS, toMs, toPercent, type Retry } from '@spillway/contract';

/** Retries that may be saved up, so that a quiet key can retry at all. */
const MOST_SAVED = 10;

/** When to try again: full jitter on a doubling back-off, within a budget that first tries earn. */
export class RetryPolicy {
  readonly shadow: boolean;
  private readonly attempts: number;
  private readonly backoffMs: number;
  private readonly maxBackoffMs: number;
  private readonly budgetPercent: number;
  /** In hundredths of a retry, so that whole percentages add up exactly. */
  private saved: number;

  constructor(retry: Retry, previous: RetryPolicy | undefined) {
    const defaults = RULE_DEFAULTS.retry;
    this.shadow = retry.mode === 'shadow';
    this.attempts = retry.attempts;
    this.backoffMs = toMs(retry.backoff ?? defaults.backoff);
    this.maxBackoffMs = retry.maxBackoff ? toMs(retry.maxBackoff) : Math.max(toMs(defaults.maxBackoff), this.backoffMs);
    this.budgetPercent = toPercent(retry.budget ?? defaults.budget);
    this.saved = previous?.saved ?? MOST_SAVED * 100;
  }

  countFirstTry(): void {
    this.saved = Math.min(MOST_SAVED * 100, this.saved + this.budgetPercent);
  }

  /** Spends from the budget if try number `attempt` may be followed by another, no sooner than `retryAfterMs`. */
  claim(attempt: number, retryAfterMs: number): boolean {
    if (attempt >= this.attempts || retryAfterMs > this.maxBackoffMs || this.saved < 100) return false;
    this.saved -= 100;
    return true;
  }

  delayAfter(attempt: number): number {
    return Math.random() * Math.min(this.maxBackoffMs, this.backoffMs * 2 ** (attempt - 1));
  }
}
