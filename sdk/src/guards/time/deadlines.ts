import { Chain, type Link } from '../chain.js';
import type { Clock, Timer } from './clock.js';
import type { StallClock } from './stall-clock.js';
import { startDeadline } from './waiting.js';

export interface Deadline extends Link<Deadline> {
  /** Set by `add`, on a clock that stands still while the event loop is stalled. */
  dueAt: number;
  expire(): void;
}

/**
 * Expires things that share one timeout. They fall due in the order that they began, so one queue and one timer serve
 * them all. If a caller is waiting on them, the timer keeps the process alive while any is pending.
 */
export class Deadlines {
  private readonly pending = new Chain<Deadline>();
  private timer: Timer | undefined = undefined;

  constructor(
    readonly timeoutMs: number,
    private readonly clock: Clock,
    private readonly stalls: StallClock,
    private readonly isAwaited: boolean,
  ) {}

  add(deadline: Deadline, now: number): void {
    deadline.dueAt = now - this.stalls.stalledAt(now) + this.timeoutMs;
    this.pending.push(deadline);
    if (this.timer === undefined) this.timer = this.wait(this.timeoutMs, now);
    else if (this.isAwaited && this.pending.size === 1) this.timer.ref();
  }

  remove(deadline: Deadline): void {
    this.pending.remove(deadline);
    if (this.isAwaited && this.pending.size === 0) this.timer?.unref();
  }

  private wait(delayMs: number, now: number): Timer {
    const timer = startDeadline(this.clock, this.expireDue, delayMs, now);
    return this.isAwaited ? timer : timer.unref();
  }

  private readonly expireDue = (): void => {
    const now = this.clock.now();
    const awake = now - this.stalls.stalledAt(now);
    let { first } = this.pending;
    for (; first !== undefined && first.dueAt <= awake; first = this.pending.first) {
      this.pending.remove(first);
      first.expire();
    }
    this.timer = first && this.wait(first.dueAt - awake, now);
  };
}
