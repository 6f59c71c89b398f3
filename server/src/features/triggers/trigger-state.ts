import { longestFor, toMs, TRIGGER_DEFAULTS, type TriggerDefinition } from '@spillway/contract';
import type { Streak } from '../../model/streak.js';
import type { TriggerState } from '../../model/trigger-kinds.js';
import { TOLERANCE_MS } from '../../platform/clock/server-time.js';

/** The relapse at which a trigger stays degraded and asks for a person. */
export const LATCHING_RELAPSE = 3;

export const RESTING: TriggerState = {
  shadow: false,
  percent: 0,
  lastMove: null,
  relapses: 0,
  latched: false,
  askedAt: null,
  quietUntil: 0,
  bad: [],
  good: [],
};

/** After an edit, or a gap in which the loop did not run, a condition must be met for its whole `for` again. */
export const withoutStreaks = (state: TriggerState): TriggerState => ({ ...state, bad: [], good: [] });

/** Times stored before the clock was set back lie in the future, and would make the trigger wait until then. */
export function notAhead(state: TriggerState, now: number): TriggerState {
  const atMost = (at: number, latest = now): number => (at > latest + TOLERANCE_MS ? latest : at);
  const unlessAhead = (streak: Streak): Streak =>
    streak && (streak.pausedAt ?? streak.since) > now + TOLERANCE_MS ? null : streak;
  return {
    ...state,
    lastMove: state.lastMove && { ...state.lastMove, at: atMost(state.lastMove.at) },
    askedAt: state.askedAt && atMost(state.askedAt),
    quietUntil: atMost(state.quietUntil, now + toMs(TRIGGER_DEFAULTS.quietFor)),
    bad: state.bad.map(unlessAhead),
    good: state.good.map(unlessAhead),
  };
}

export const overruled = (percent: number, quietUntil: number): TriggerState => ({ ...RESTING, percent, quietUntil });

/** A failure this soon after a full recovery is the same incident. */
export function probationMs({ when, recoverWhen, stepEveryMs }: TriggerDefinition): number {
  return Math.max(10 * Math.max(longestFor(when), longestFor(recoverWhen), stepEveryMs), 60_000);
}

/** Each relapse doubles the wait before recovery. This is the part beyond `recoverWhen`'s own `for`. */
export function backOffMs({ recoverWhen, stepEveryMs }: TriggerDefinition, { relapses }: TriggerState): number {
  return Math.max(longestFor(recoverWhen), stepEveryMs) * (2 ** relapses - 1);
}

/** The next step above the share that is already degraded, by any hold. */
export function stepAbove({ steps }: TriggerDefinition, percent: number): number | undefined {
  return steps.find((step) => step > percent);
}

export function movedUp(state: TriggerState, percent: number, now: number): TriggerState {
  const relapses = state.relapses + (state.lastMove?.direction === 'down' ? 1 : 0);
  const latched = relapses >= LATCHING_RELAPSE;
  return { ...state, percent, lastMove: { direction: 'up', at: now }, relapses, latched, askedAt: null, good: [] };
}

export function movedDown(state: TriggerState, percent: number, now: number): TriggerState {
  return { ...state, percent, lastMove: { direction: 'down', at: now }, bad: [] };
}
