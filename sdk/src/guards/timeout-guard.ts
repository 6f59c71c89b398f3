import type { Guard, GuardHost } from './guard.js';
import { Deadlines } from './time/deadlines.js';

/** A call that has timed out is treated as lost after this many timeouts more. */
const TIMEOUTS_UNTIL_LOST = 50;
const LEAST_OVERDUE_MS = 1000;
/** Long, because a healthy stream or batch job may hold its slot for a long time. */
export const LEAST_SLOT_MS = 3_600_000;
/** A fallback may be much slower than the call that it replaces, as a database is slower than its cache. */
const TIMEOUTS_FOR_FALLBACK = 20;

/** Every bound on time that follows from a key's `timeout`. */
export class TimeoutGuard implements Guard {
  /** Calls that a caller is waiting for. */
  calls!: Deadlines;
  /** Calls that their caller has given up on, and that still run. */
  overdue!: Deadlines;
  /** Calls that hold a slot. */
  slotHolders!: Deadlines;
  timeoutMs = 0;

  constructor(private readonly key: GuardHost) {}

  static isNeeded({ policy }: GuardHost): boolean {
    return policy.rule.timeout !== undefined;
  }

  /** How long one step of a list of fallbacks may take. */
  get fallbackMs(): number {
    return this.timeoutMs * TIMEOUTS_FOR_FALLBACK;
  }

  /** Calls that are running keep the timeout that they began with. */
  configure(): void {
    const timeoutMs = this.key.policy.rule.timeout?.afterMs ?? 0;
    if (timeoutMs === this.timeoutMs) return;
    const { clock, stalls } = this.key.runtime;
    const lostMs = Math.max(timeoutMs * TIMEOUTS_UNTIL_LOST, LEAST_OVERDUE_MS);
    this.timeoutMs = timeoutMs;
    this.calls = new Deadlines(timeoutMs, clock, stalls, true);
    this.overdue = new Deadlines(lostMs, clock, stalls, false);
    this.slotHolders = new Deadlines(Math.max(lostMs, LEAST_SLOT_MS), clock, stalls, false);
  }
}
