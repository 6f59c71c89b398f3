import type { AlertType } from '@spillway/contract';
import { describePlace, servicesConcerned } from '../../model/document.js';
import { PLAN_RUN } from '../../model/plan-kinds.js';
import type { Write } from '../changes/change-store.js';
import type { Change } from '../changes/writer.js';
import type { NewAlert } from './raise.js';

const ALERTED: Partial<Record<string, [AlertType, string]>> = {
  'trigger.degrade': ['automatic-change', 'was degraded by its trigger'],
  'trigger.recover': ['automatic-change', 'is being restored by its trigger'],
  'trigger.ask': ['needs-person', 'waits for approval to degrade'],
  'trigger.latch': ['needs-person', 'stays degraded until a person releases it'],
  'canary.promote': ['automatic-change', 'had its change rolled out to all'],
  'canary.rollback': ['rollback', 'had its change rolled back'],
  'plan.start': ['automatic-change', 'was started'],
  'plan.finish': ['automatic-change', 'has undone itself'],
  'plan.stop': ['rollback', 'was stopped and undone'],
};

/** Alertmanager uses a token, but its change is automatic: no person chose the moment. */
function isAutomatic({ actor }: Change, { kind, value }: Write): boolean {
  return actor.kind === 'automation' || (kind === PLAN_RUN && (value as { cause: string }).cause === 'alert');
}

/** The alerts that a change calls for. Pure. A plan gives one for its run, not one for each key. */
export function alertsOfChange(change: Change): NewAlert[] {
  return change.writes.flatMap((write) => {
    const [type, happened] = ALERTED[write.action] ?? [];
    const isPlan = write.action.startsWith('plan.');
    if (!type || write.bookkeeping || (isPlan && write.kind !== PLAN_RUN) || !isAutomatic(change, write)) return [];
    return {
      type,
      env: change.env,
      service: write.service || null,
      key: isPlan ? null : write.key,
      message: `${isPlan ? `The plan ${write.key}` : describePlace(write)} ${happened}: ${write.reason ?? change.reason}`,
      audience: servicesConcerned(write, write.value, write.before).filter((service) => service !== null),
    };
  });
}
