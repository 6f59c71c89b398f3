// How long each clause of a condition has been met.
import { combine, evaluateTest } from '@spillway/contract';
import type { Evidence, Judging, TimedCondition, Truth, Verdict } from '@spillway/contract';

/** Instants rather than a running total, so that a streak changes, and is stored, only when its truth does. */
export type Streak = { since: number; pausedAt?: number } | null;

/** An unknown result pauses a streak, and a gap longer than this resets it. */
const LONGEST_PAUSE_MS = 60_000;

export interface Progress {
  heldMs: number;
  neededMs: number;
}

export interface Watched extends Verdict {
  streaks: Streak[];
  /** While the condition is met: the clause that decides when it has been met for long enough. */
  progress?: Progress;
}

function advance(streak: Streak, met: Truth, now: number): Streak {
  if (met === false) return null;
  if (streak?.pausedAt === undefined) {
    return met ? (streak ?? { since: now }) : streak && { since: streak.since, pausedAt: now };
  }
  const pausedMs = now - streak.pausedAt;
  if (pausedMs > LONGEST_PAUSE_MS) return advance(null, met, now);
  return met ? { since: streak.since + pausedMs } : streak;
}

export const remainingMs = ({ heldMs, neededMs }: Progress): number => Math.max(neededMs - heldMs, 0);

export function watch(
  { join, clauses }: TimedCondition,
  before: readonly Streak[],
  { evidence, judging, now }: { evidence: Evidence; judging: Judging; now: number },
): Watched {
  const parts = clauses.map(({ test, forMs }, index) => {
    const { met, readings } = evaluateTest(test, evidence, judging);
    const streak = advance(before[index] ?? null, met, now);
    return { met, readings, streak, progress: { heldMs: Math.max(now - (streak?.since ?? now), 0), neededMs: forMs } };
  });
  const met = combine(
    join,
    parts.map((part) => part.met),
  );
  const soonestFirst = parts
    .filter((part) => part.met)
    .map((part) => part.progress)
    .sort((a, b) => a.neededMs - a.heldMs - (b.neededMs - b.heldMs));
  return {
    met,
    readings: parts.flatMap((part) => part.readings),
    streaks: parts.map((part) => part.streak),
    progress: met ? soonestFirst.at(join === 'or' ? 0 : -1) : undefined,
  };
}
