import { Chain, type Link } from '../chain.js';
import { onAbort, startDeadline } from '../time/timers.js';

interface Waiter extends Link<Waiter> {
  /** Takes the call out of its line, with its turn or without. */
  leave(admitted: boolean): void;
}

interface Patience {
  maxWaitMs: number;
  /** Called when the wait is up, before giving up: a turn that falls due in the same instant still counts. */
  lastChance?: () => void;
  /** Called after the call has left, however it did. */
  left?: (admitted: boolean) => void;
}

/** Calls that wait for a turn, first come first served. */
export class Line extends Chain<Waiter> {
  join(signal: AbortSignal | undefined, { maxWaitMs, lastChance, left }: Patience): Promise<boolean> {
    return new Promise((resolve) => {
      let waiting = true;
      const leave = (admitted: boolean): void => {
        if (!waiting) return;
        waiting = false;
        clearTimeout(timer);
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
      const timer = startDeadline(giveUp, maxWaitMs, performance.now());
      const stopWatching = signal && onAbort(signal, () => leave(false));
      this.push(waiter);
    });
  }
}
