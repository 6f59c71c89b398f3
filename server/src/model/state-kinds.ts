// Each source of state is a document of its own, so that changing, expiring or reverting one never touches another.
import type { Freeze, Hold, KeyState, Level, Suspension, Tightening } from '@spillway/contract';
import { earliest, hasPassed } from '../platform/time.js';
import type { Covering } from './covering.js';
import { WHOLE_ENV, type Kind, type Place } from './document.js';
import { delayHold, steer, withoutRollout, type ManualHold } from './manual-hold.js';
import { delayExpiry, expiryOf, placeAgain, expiringKind, type Attribution } from './attribution.js';

export const MANUAL_HOLD: Kind<ManualHold> = {
  ...expiringKind('hold'),
  // A revert goes back to a share. It does not restart an old rollout.
  revive: (earlier, context) => placeAgain(withoutRollout(earlier), context),
  continues: (hold, later) => hold.since === later.since,
  delay: delayHold,
  dueAt: ({ expiresAt, rollout }) => earliest(expiresAt, rollout?.nextStepAt),
  whenDue: ({ rollout, ...hold }, now) => {
    if (rollout === undefined || hasPassed(hold.expiresAt, now)) return expiryOf('hold', hold);
    const step = `Step ${rollout.step + 2} of ${rollout.steps.length}`;
    const reason = `${step} of the gradual ${rollout.direction} that ${hold.actor} began: ${hold.reason}`;
    return { value: steer(hold, rollout, 'advance', now), action: 'rollout.step', reason };
  },
};

export const TRIGGER_HOLD: Kind<Hold> = { name: 'trigger-hold', role: 'operator', delivered: true };

/** One hold for each plan that has reached the key. */
export const PLAN_HOLDS: Kind<Hold[]> = { name: 'plan-holds', role: 'operator', delivered: true };

export const TIGHTENINGS: Kind<Tightening[]> = { name: 'tightenings', role: 'operator', delivered: true };

/** Each ends at its own time. */
export const SUSPENSIONS: Kind<Suspension[]> = {
  name: 'suspensions',
  role: 'operator',
  delivered: true,
  // One that is still running keeps its author and its end, so that reverting another never makes it longer.
  revive: (earlier, context) =>
    earlier.map((each) => (hasPassed(each.expiresAt, context.now) ? placeAgain(each, context) : each)),
  delay: (all, ms) => all.map((each) => delayExpiry(each, ms)),
  dueAt: (all) => earliest(...all.map(({ expiresAt }) => expiresAt)),
  whenDue: (all, now) => {
    const left = all.filter(({ expiresAt }) => !hasPassed(expiresAt, now));
    const actors = new Set(all.filter((each) => !left.includes(each)).map(({ actor }) => actor));
    const reason = `The time that ${[...actors].join(' and ')} set has run out`;
    return { value: left.length > 0 ? left : null, action: 'suspension.expire', reason };
  },
};

export const PIN = expiringKind<Attribution>('pin');

export const FORCE = expiringKind<NonNullable<KeyState['force']>>('force');

export interface StoredLevel extends Level, Covering<StoredLevel> {}

export const LEVEL = expiringKind<StoredLevel>('level');

export const FREEZE: Kind<Freeze> = { ...expiringKind('freeze'), delivered: false };

/** When the key was last seen degraded. */
export const EXERCISE: Kind<{ at: string }> = {
  name: 'exercise',
  role: 'operator',
  delivered: false,
  bookkeeping: true,
};

/** Where the environment's level and its freeze live. */
export const ENV_PLACE: Place = { service: WHOLE_ENV, key: '' };

/** What is placed on single keys, as opposed to levels. */
export const KEY_STATE_KINDS: Kind[] = [MANUAL_HOLD, TRIGGER_HOLD, PLAN_HOLDS, TIGHTENINGS, SUSPENSIONS, PIN, FORCE];
