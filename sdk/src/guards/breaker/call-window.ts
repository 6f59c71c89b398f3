// The recent calls that a breaker judges, over a length of time or a number of calls.

export interface Tally {
  calls: number;
  failures: number;
  slow: number;
}

export interface CallWindow {
  readonly total: Readonly<Tally>;
  add(failed: boolean, slow: boolean, now: number): void;
  /** The calls that are still in the window. */
  totalAt(now: number): Readonly<Tally>;
}

const BUCKETS = 10;

const emptyTally = (): Tally => ({ calls: 0, failures: 0, slow: 0 });

function count(tally: Tally, failed: boolean, slow: boolean, step: 1 | -1): void {
  tally.calls += step;
  if (failed) tally.failures += step;
  if (slow) tally.slow += step;
}

/** Forgets calls a tenth of the window at a time, also while no call comes. */
export class TimeWindow implements CallWindow {
  readonly total = emptyTally();
  private newest = emptyTally();
  /** Oldest first. */
  private readonly older: Tally[] = [];
  private readonly bucketMs: number;
  private newestEndsAt = -Infinity;

  constructor(windowMs: number) {
    this.bucketMs = windowMs / BUCKETS;
  }

  add(failed: boolean, slow: boolean, now: number): void {
    count(this.totalAt(now), failed, slow, 1);
    count(this.newest, failed, slow, 1);
  }

  totalAt(now: number): Tally {
    for (let turns = 0; now >= this.newestEndsAt; turns++) {
      if (turns === BUCKETS) this.newestEndsAt = now;
      this.turn();
    }
    return this.total;
  }

  private turn(): void {
    this.older.push(this.newest);
    this.newest = emptyTally();
    this.newestEndsAt += this.bucketMs;
    const expired = this.older.length >= BUCKETS ? this.older.shift() : undefined;
    if (expired === undefined) return;
    this.total.calls -= expired.calls;
    this.total.failures -= expired.failures;
    this.total.slow -= expired.slow;
  }
}

const FAILED = 1;
const SLOW = 2;

/** The latest N calls, however old. */
export class CountWindow implements CallWindow {
  readonly total = emptyTally();
  private readonly marks: Uint8Array;
  private next = 0;

  constructor(size: number) {
    this.marks = new Uint8Array(size);
  }

  add(failed: boolean, slow: boolean): void {
    const oldest = this.marks[this.next] ?? 0;
    if (this.total.calls === this.marks.length) count(this.total, (oldest & FAILED) > 0, (oldest & SLOW) > 0, -1);
    count(this.total, failed, slow, 1);
    this.marks[this.next] = (failed ? FAILED : 0) | (slow ? SLOW : 0);
    this.next = (this.next + 1) % this.marks.length;
  }

  totalAt(): Tally {
    return this.total;
  }
}

/** The most calls that are replayed into a resized window; more are scaled down to this. */
const MOST_CARRIED = 100_000;

/** Moves the counts into a window of another size, with failures and slow calls spread evenly among them. */
export function carryOver(from: CallWindow, to: CallWindow, now: number): void {
  const { calls, failures, slow } = from.totalAt(now);
  const falls = (part: number, index: number): boolean =>
    Math.floor(((index + 1) * part) / calls) > Math.floor((index * part) / calls);
  for (let index = 0; index < Math.min(calls, MOST_CARRIED); index++) {
    to.add(falls(failures, index), falls(slow, index), now);
  }
}
