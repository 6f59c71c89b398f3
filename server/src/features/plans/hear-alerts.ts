import type { BodyOf, plansApi } from '@spillway/contract';
import type { HeardAlerts } from '../../model/plan-kinds.js';

/** More than Alertmanager can fit in one delivery. */
const MOST_FIRING = 100_000;
/** Beside those that the latest delivery resolves. */
const MOST_RESOLVED = 1000;

type Delivered = BodyOf<typeof plansApi.alertmanager>['alerts'];
type Alert = Delivered[number];

const idOf = ({ fingerprint, startsAt = '' }: Alert): string => `${fingerprint} ${startsAt}`;
const fingerprintOf = (id: string): string => id.slice(0, id.lastIndexOf(' '));
const startOf = (id: string): string => id.slice(id.lastIndexOf(' ') + 1);
const beganBefore = (id: string, instant = ''): boolean => Date.parse(startOf(id)) < Date.parse(instant);

/**
 * Takes in one delivery, by each alert's own status. Deliveries repeat, so `fresh` holds only the alerts not heard
 * before: a plan that a person has undone is not started again by the same alert. The start of one firing can move
 * back between deliveries, since Alertmanager keeps the earliest that any Prometheus has sent it.
 */
export function hearAlerts(before: HeardAlerts, delivered: Delivered): { heard: HeardAlerts; fresh: Delivered } {
  const firing = new Map(before.firing.map((id) => [fingerprintOf(id), id]));
  const ended = new Set<string>();
  for (const alert of delivered.filter(({ status }) => status === 'resolved')) {
    ended.add(idOf(alert));
    const heard = firing.get(alert.fingerprint);
    if (heard !== undefined && (heard === idOf(alert) || beganBefore(heard, alert.endsAt))) {
      ended.add(heard);
      firing.delete(alert.fingerprint);
    }
  }

  const over = new Set([...before.resolved, ...ended]);
  const fresh: Delivered = [];
  for (const alert of delivered.filter((each) => each.status === 'firing' && !over.has(idOf(each)))) {
    const heard = firing.get(alert.fingerprint);
    if (heard !== undefined && (heard === idOf(alert) || beganBefore(idOf(alert), startOf(heard)))) continue;
    // An alert that fires again replaces its earlier entry, whose end may never have been delivered.
    firing.set(alert.fingerprint, idOf(alert));
    fresh.push(alert);
  }

  const earlier = before.resolved.filter((id) => !ended.has(id)).slice(-MOST_RESOLVED);
  // With no start to tell two firings apart, the next one has to be taken as new.
  const resolved = [...earlier, ...ended].filter((id) => startOf(id) !== '');
  return { heard: { firing: [...firing.values()].slice(-MOST_FIRING), resolved }, fresh };
}
