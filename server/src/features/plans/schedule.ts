import type { Plan } from '@spillway/contract';
import { Cron } from 'croner';

type Schedule = NonNullable<Plan['schedule']>;

/** A start that was missed by more than this, as when the server was down, is skipped. */
const GRACE_MS = 300_000;

/** The first scheduled instant after `after`, in epoch milliseconds. Throws if the schedule cannot be read. */
export function nextStart({ cron, timezone = 'UTC' }: Schedule, after: number): number | undefined {
  return new Cron(cron, { timezone, mode: '5-part' }).nextRun(new Date(after))?.getTime();
}

/** `settledAt` is when the plan was last edited or last ended: no start from before that time is still due. */
export function isDue(schedule: Schedule, settledAt: number, now: number): boolean {
  return (nextStart(schedule, Math.max(settledAt, now - GRACE_MS)) ?? Infinity) <= now;
}
