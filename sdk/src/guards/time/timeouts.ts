import { Deadlines } from './deadlines.js';
import type { StallClock } from './stall-clock.js';

/** A call that has timed out is taken for lost after this many timeouts more. */
const TIMEOUTS_UNTIL_LOST = 50;
const LEAST_OVERDUE_MS = 1000;
/** Long, because a stream or a batch job that is well may hold its slot for a long time. */
const LEAST_RUNNING_MS = 3_600_000;
/** A fallback may well be slower than the call that it stands in for, as a database is than its cache. */
const TIMEOUTS_FOR_FALLBACK = 20;

/** Every bound on time that follows from a key's `timeout`. */
export class Timeouts {
  /** Calls that a caller is waiting for. */
  readonly calls: Deadlines | undefined;
  /** Calls that their caller has given up on, and that still run. */
  readonly overdue: Deadlines | undefined;
  /** Calls that hold a slot. */
  readonly running: Deadlines;
  /** How long a step of a chain of fallbacks may take. */
  readonly fallbackMs: number | undefined;

  /** A `timeoutMs` of 0 is none. */
  constructor(
    readonly timeoutMs: number,
    stalls: StallClock,
  ) {
    const lostMs = Math.max(timeoutMs * TIMEOUTS_UNTIL_LOST, LEAST_OVERDUE_MS);
    const isSet = timeoutMs > 0;
    this.calls = isSet ? new Deadlines(timeoutMs, stalls, true) : undefined;
    this.overdue = isSet ? new Deadlines(lostMs, stalls, false) : undefined;
    this.running = new Deadlines(Math.max(lostMs, LEAST_RUNNING_MS), stalls, false);
    this.fallbackMs = isSet ? timeoutMs * TIMEOUTS_FOR_FALLBACK : undefined;
  }
}
