// What time it is, given a wall clock that may be wrong. All pure.
import { TOLERANCE_MS } from './server-time.js';

/** A wall clock that has stepped is believed once it has kept to its new time for this long. */
export const BELIEVE_AFTER_MS = 300_000;
/** How long the server must run after a jump in time before anything is deleted because of it. */
export const PROVE_AFTER_MS = 86_400_000;
const SHORTEST_LEAP_MS = 60_000;

/** Time that no running server saw pass: downtime, sleep, or a step that was followed. */
interface Leap {
  ms: number;
  provenAt: number;
}

/** The last reading by any node. It is stored, so that nodes agree and a restart goes on from it. */
export interface Reckoning {
  time: number;
  wall: number;
  /** When the wall clock stepped away from `time`, while the two differ. */
  steppedAt: number | null;
  /** The sum of all the steps that were followed. */
  followedMs: number;
  leaps: Leap[];
}

const agree = (a: number, b: number): boolean => Math.abs(a - b) <= TOLERANCE_MS;

export function unprovenMs({ leaps }: Reckoning): number {
  const sum = leaps.reduce((total, { ms }) => total + ms, 0);
  return Math.max(sum, 0);
}

function withLeap(leaps: readonly Leap[], ms: number, time: number): Leap[] {
  const earlier = leaps.map((leap) => ({ ...leap, provenAt: leap.provenAt + ms }));
  return [...earlier, { ms, provenAt: time + PROVE_AFTER_MS }];
}

function timeOf(last: Reckoning, wall: number, counted: number | undefined): number {
  const candidates = [wall, wall + (last.time - last.wall)];
  if (counted === undefined) {
    // The earliest time that is possible ends the fewest holds.
    const possible = candidates.filter((time) => time >= last.time - TOLERANCE_MS);
    return possible.length > 0 ? Math.min(...possible) : last.time;
  }
  // A node that was paused has counted less than the others.
  const expected = Math.max(counted, last.time);
  return candidates.find((time) => agree(time, expected)) ?? expected;
}

/** `counted` is the time by a monotonic clock. After a restart there may be none that has run since `last`. */
export function reckon(last: Reckoning | undefined, wall: number, counted: number | undefined): Reckoning {
  if (last === undefined) return { time: wall, wall, steppedAt: null, followedMs: 0, leaps: [] };
  const time = timeOf(last, wall, counted);
  const isSameStep = agree(wall - time, last.wall - last.time);
  const steppedAt = agree(time, wall) ? null : isSameStep ? (last.steppedAt ?? time) : time;
  const unseenMs = time - last.time;
  const leaps = unseenMs < SHORTEST_LEAP_MS ? last.leaps : withLeap(last.leaps, unseenMs, time);
  return { time, wall, steppedAt, followedMs: last.followedMs, leaps: leaps.filter(({ provenAt }) => provenAt > time) };
}

/**
 * The state after following the wall clock's step, if that is due. A step that undoes an earlier jump is due at once.
 */
export function follow(reckoning: Reckoning): Reckoning | undefined {
  const { time, wall, steppedAt, followedMs, leaps } = reckoning;
  if (steppedAt === null) return undefined;
  const stepMs = Math.round(wall - time);
  const takesBackLeap = stepMs < 0 && -stepMs <= unprovenMs(reckoning) + TOLERANCE_MS;
  if (!takesBackLeap && time - steppedAt < BELIEVE_AFTER_MS) return undefined;
  return { time: wall, wall, steppedAt: null, followedMs: followedMs + stepMs, leaps: withLeap(leaps, stepMs, wall) };
}
