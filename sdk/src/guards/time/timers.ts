/** Past this, about 24.8 days, `setTimeout` overflows and fires at once. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;

export function startTimer(callback: () => void, delayMs: number): NodeJS.Timeout {
  return setTimeout(callback, Math.min(Math.ceil(delayMs), LONGEST_DELAY_MS));
}

/** A timer that is later than this was held up by the event loop. */
export const STALL_MS = 25;

/** A timer for giving up. Node runs timers before I/O, so after a stall it first lets in the answers that are waiting. */
export function startDeadline(callback: () => void, delayMs: number, now: number): NodeJS.Timeout {
  return startTimer(() => {
    if (performance.now() - now - delayMs > STALL_MS) setImmediate(callback);
    else callback();
  }, delayMs);
}

const watchers = new WeakMap<AbortSignal, Set<() => void>>();

function tellWatchers(this: AbortSignal): void {
  watchers.get(this)?.forEach((callback) => callback());
}

/**
 * Adds one listener to a signal however many calls share it, since Node warns of a leak at the eleventh. It goes with
 * the last call, since Node never collects a signal from `AbortSignal.any` that has a listener.
 */
export function onAbort(signal: AbortSignal, callback: () => void): () => void {
  const callbacks = watchers.get(signal) ?? new Set();
  if (callbacks.size === 0) {
    watchers.set(signal, callbacks);
    signal.addEventListener('abort', tellWatchers);
  }
  callbacks.add(callback);
  return () => {
    callbacks.delete(callback);
    if (callbacks.size === 0) signal.removeEventListener('abort', tellWatchers);
  };
}

/** Ends early, without an error, if the signal aborts. */
export function pause(delayMs: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      stopWatching?.();
      resolve();
    };
    const timer = startTimer(end, signal?.aborted ? 0 : delayMs);
    const stopWatching = signal && onAbort(signal, end);
  });
}
