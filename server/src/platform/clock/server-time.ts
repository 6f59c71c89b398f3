// The time that everything in the server reads. It runs on the monotonic clock, and only `Timekeeper` sets it.

/** For a correction up to this size the time stands still, so that the time does not go back. */
export const TOLERANCE_MS = 2000;

let origin = Date.now() - performance.now();
let latest = 0;
let unprovenMs = 0;

/** Epoch milliseconds. A step of the wall clock does not move it. */
export function serverTime(): number {
  latest = Math.max(latest, Math.floor(origin + performance.now()));
  return latest;
}

export const serverDate = (): Date => new Date(serverTime());

/** What to measure age by before deleting. It leaves out recent jumps in time, which may yet prove false. */
export const provenTime = (): number => serverTime() - unprovenMs;

/** The time at which `performance.now()` gave `monotonic`. */
export const timeAt = (monotonic: number): number => origin + monotonic;

export function adjustTime(byMs: number, unproven = unprovenMs): void {
  origin += byMs;
  unprovenMs = unproven;
  if (byMs < -TOLERANCE_MS) latest = 0;
}
