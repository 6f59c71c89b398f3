import type { Clock, Timer } from './clock.js';
import { onAbort } from './timers.js';

/** A timer that is later than this was held up by the event loop. */
export const STALL_MS = 25;

/** A timer for giving up. Node runs timers before I/O, so after a stall it first lets in the answers that are waiting. */
export function startDeadline(clock: Clock, callback: () => void, delayMs: number, now = clock.now()): Timer {
  return clock.startTimer(() => {
    if (clock.now() - now - delayMs > STALL_MS) clock.afterIo(callback);
    else callback();
  }, delayMs);
}

/** Ends early, without an error, if the signal aborts. */
export function pause(clock: Clock, delayMs: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clock.stopTimer(timer);
      stopWatching?.();
      resolve();
    };
    const timer = clock.startTimer(end, signal?.aborted ? 0 : delayMs);
    const stopWatching = signal && onAbort(signal, end);
  });
}
