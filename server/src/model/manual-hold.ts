// An operator's hold on a key, and how it moves through the steps of a gradual degrade or restore. All pure.
import type { Hold, Rollout } from '@spillway/contract';
import { hasPassed, shifted, toInstant } from '../platform/time.js';
import type { Covering } from './covering.js';
import { delayExpiry, type Attribution } from './attribution.js';

export interface ManualHold extends Hold, Covering<ManualHold> {
  rollout?: Rollout;
}

export interface Pace {
  /** Rising percentages. */
  steps: number[];
  /** Null to advance only by hand. */
  stepEveryMs: number | null;
}

export function holdAt(percent: number, attribution: Attribution): ManualHold | null {
  return percent === 0 ? null : { source: 'manual', percent, ...attribution };
}

export function withoutRollout({ rollout, ...hold }: ManualHold): Hold {
  return hold;
}

function nextStepAt({ paused, stepEveryMs }: Pick<Rollout, 'paused' | 'stepEveryMs'>, now: number): string | null {
  return paused || stepEveryMs === null ? null : toInstant(now + stepEveryMs);
}

/** The last step ends the rollout and leaves a plain hold, or none at all. */
function moveTo(
  hold: Hold,
  rollout: Omit<Rollout, 'step' | 'nextStepAt'>,
  step: number,
  now: number,
): ManualHold | null {
  const percent = rollout.steps[step] ?? 0;
  if (step >= rollout.steps.length - 1) return percent === 0 ? null : { ...hold, percent };
  return { ...hold, percent, rollout: { ...rollout, step, nextStepAt: nextStepAt(rollout, now) } };
}

function begin(
  current: ManualHold | null,
  direction: Rollout['direction'],
  pace: Pace,
  attribution: Attribution,
): ManualHold | null {
  const previous = current && withoutRollout(current);
  const rollout = { direction, ...pace, paused: false, previous };
  return moveTo({ source: 'manual', percent: 0, ...attribution }, rollout, 0, Date.parse(attribution.since));
}

/** Starts from the first step above what is held already, so that asking for more never lifts a degrade. */
export function degradeInSteps(current: ManualHold | null, pace: Pace, attribution: Attribution): ManualHold | null {
  const steps = pace.steps.filter((step) => step > (current?.percent ?? 0));
  return steps.length === 0 ? current : begin(current, 'degrade', { ...pace, steps }, attribution);
}

export function restoreInSteps(current: ManualHold, pace: Pace, attribution: Attribution): ManualHold | null {
  const steps = [...pace.steps.filter((step) => step < current.percent).reverse(), 0];
  const expiry = current.expiresAt === undefined ? {} : { expiresAt: current.expiresAt };
  return begin(current, 'restore', { ...pace, steps }, { ...attribution, ...expiry });
}

export function delayHold(hold: ManualHold, ms: number): ManualHold {
  const delayed = delayExpiry(hold, ms);
  if (hold.rollout === undefined) return delayed;
  const { nextStepAt: next, previous } = hold.rollout;
  const times = { nextStepAt: next && shifted(next, ms), previous: previous && delayExpiry(previous, ms) };
  return { ...delayed, rollout: { ...hold.rollout, ...times } };
}

export type RolloutCommand = 'advance' | 'pause' | 'resume' | 'abort';

export function steer(hold: Hold, rollout: Rollout, command: RolloutCommand, now: number): ManualHold | null {
  switch (command) {
    case 'advance':
      return moveTo(hold, rollout, rollout.step + 1, now);
    case 'abort':
      return hasPassed(rollout.previous?.expiresAt, now) ? null : rollout.previous;
    case 'pause':
    case 'resume':
      return moveTo(hold, { ...rollout, paused: command === 'pause' }, rollout.step, now);
  }
}
