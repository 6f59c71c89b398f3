import { Chain, type Link } from '../chain.js';
import type { Clock } from '../time/clock.js';
import { onAbort } from '../time/timers.js';
import { startDeadline } from '../time/waiting.js';

interface Waiter extends Link<Waiter> {
  /** Takes the call out of its line, with its turn or without. */
  leave(admitted: boolean): void;
}

interface WaitOptions {
  maxWaitMs: number;
  /** Called when the wait is up, before giving up: a turn that falls due in the same instant still counts. */
  lastChance?: () => void;
  /** Called after the call has left, however it did. */
  left?: (admitted: boolean) => void;
}

/** Calls that wait for a turn, first come first served. */
export class Line extends Chain<Waiter> {
  constructor(private readonly clock: Clock) {
    super();
  }

  join(signal: AbortSignal | undefined, { maxWaitMs, lastChance, left }: WaitOptions): Promise<boolean> {
    return new Promise((resolve) => {
      let waiting = true;
      const leave = (admitted: boolean): void => {
        if (!waiting) return;
        waiting = false;
        this.clock.stopTimer(timer);
        stopWatching?.();
        this.remove(waiter);
        left?.(admitted);
        resolve(admitted);
      };
      const waiter: Waiter = { leave, previous: undefined, next: undefined };
      const giveUp = (): void => {
        if (waiting) lastChance?.();
        leave(false);
      };
      const timer = startDeadline(this.clock, giveUp, maxWaitMs);
      const stopWatching = signal && onAbort(signal, () => leave(false));
      this.push(waiter);
    });
  }
}
