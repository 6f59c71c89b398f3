let waiting: (() => void)[] = [];

function runWaiting(): void {
  const due = waiting;
  waiting = [];
  for (const work of due) work();
}

/**
 * Runs `work`, which must not throw, once this turn of the event loop has read all its sockets. Deciding those requests
 * together, and then writing their answers together, takes less time than handling them one by one.
 */
export function afterReads(work: () => void): void {
  if (waiting.push(work) === 1) setImmediate(runWaiting);
}
