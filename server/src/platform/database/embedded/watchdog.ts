const PATIENCE_SECONDS = 60;

/** Counts ticks and not the clock, so that a process that was suspended is not taken for one that hangs. */
export function watchForStall(progress: () => number, onStall: (seconds: number) => void): () => void {
  let last = progress();
  let stillFor = 0;
  const timer = setInterval(() => {
    const now = progress();
    stillFor = now === last ? stillFor + 1 : 0;
    last = now;
    if (stillFor === PATIENCE_SECONDS) onStall(stillFor);
  }, 1000);
  return () => clearInterval(timer);
}
