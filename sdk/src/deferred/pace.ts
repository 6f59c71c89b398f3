const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 5000;

/**
 * Slows a whole worker while its replays fail. An item's own backoff cannot do that: each live call that fails defers
 * a fresh item, whose replay would be a second call to the same failing dependency.
 */
export class Pace {
  private failuresInARow = 0;
  private failedAt = 0;

  constructor(private readonly usualConcurrency: number) {}

  /** One failure may be the item's own fault. */
  private get isFailing(): boolean {
    return this.failuresInARow > 1;
  }

  get concurrency(): number {
    return this.isFailing ? 1 : this.usualConcurrency;
  }

  /** How long until the next replay may begin. */
  waitMs(now: number): number {
    if (!this.isFailing) return 0;
    const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** (this.failuresInARow - 2), LONGEST_PAUSE_MS);
    return Math.max(0, this.failedAt + pauseMs - now);
  }

  failed(now: number): void {
    this.failuresInARow++;
    this.failedAt = now;
  }

  answered(): void {
    this.failuresInARow = 0;
  }
}
