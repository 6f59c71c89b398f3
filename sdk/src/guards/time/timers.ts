/** Past this, about 24.8 days, `setTimeout` overflows and fires at once. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;

export function startTimer(callback: () => void, delayMs: number): NodeJS.Timeout {
  return setTimeout(callback, Math.min(Math.ceil(delayMs), LONGEST_DELAY_MS));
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
