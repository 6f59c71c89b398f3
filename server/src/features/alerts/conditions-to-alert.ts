// Alerts that come from the current state, and not from a change. All pure.
import { describePlace, type Kind } from '../../model/document.js';
import type { DocumentSet } from '../../model/document-set.js';
import type { Attribution } from '../../model/attribution.js';
import { isInForce, PLAN_RUN, servicesOf } from '../../model/plan-kinds.js';
import { FORCE, FREEZE, LEVEL, MANUAL_HOLD, PIN } from '../../model/state-kinds.js';
import type { ServiceRef } from '../../platform/actor.js';
import type { ServiceFleet } from '../delivery/instances.js';
import type { NewAlert } from './raise.js';

const LAG_MS = 30_000;
const DAY_MS = 86_400_000;
const MOST_TRANSITIONS_A_MINUTE = 5;
/** A service whose breakers keep moving is alerted on again this often. */
const FLAPPING_REPEAT_MS = 900_000;

const REMINDED: [Kind<Attribution>, string][] = [
  [MANUAL_HOLD, 'held degraded'],
  [PIN, 'pinned to normal'],
  [FORCE, 'under a forced breaker'],
  [LEVEL, 'at a raised level'],
  [FREEZE, 'frozen'],
];

export const REMINDED_KINDS: Kind[] = [...REMINDED.map(([kind]) => kind), PLAN_RUN];

const some = (names: string[]): string =>
  names.slice(0, 5).join(', ') + (names.length > 5 ? ` and ${names.length - 5} more` : '');

export function lagAlerts({ head: { env, service, epoch, revision }, instances }: ServiceFleet): NewAlert[] {
  const lagging = instances.filter(({ connected, lagMs }) => connected && lagMs > LAG_MS);
  if (lagging.length === 0) return [];
  const refusal = lagging.find((instance) => instance.refusal)?.refusal?.reason;
  const message = `${service} is at revision ${revision}, which has not been applied by ${some(lagging.map(({ id }) => id))}`;
  const once = `lag/${env}/${service}/${epoch}/${revision}`;
  return [
    {
      type: 'instance-lag',
      env,
      service,
      key: null,
      message: refusal ? `${message}: ${refusal}` : message,
      audience: [service],
      once,
    },
  ];
}

/** Once a day, for each thing that was placed by hand, has no expiry, and is still there. */
export function reminders(env: string, documents: DocumentSet, now: number): NewAlert[] {
  const remind = (
    what: string,
    { actor, reason, since }: Attribution,
    about: Pick<NewAlert, 'service' | 'key' | 'audience'>,
  ): NewAlert[] => {
    const days = Math.floor((now - Date.parse(since)) / DAY_MS);
    const message = `${what} for ${days === 1 ? 'a day' : `${days} days`}, by ${actor}: ${reason}`;
    return days < 1
      ? []
      : [{ type: 'forgotten-hold', env, message, once: `forgotten/${env}/${since}/${message}`, ...about }];
  };
  const placed = REMINDED.flatMap(([kind, state]) =>
    documents.all(kind).flatMap(({ service, key, value }) => {
      const about = { service: service || null, key: key || null, audience: service ? [service] : [] };
      return value.expiresAt ? [] : remind(`${describePlace({ service, key })} has been ${state}`, value, about);
    }),
  );
  const runs = documents.all(PLAN_RUN).flatMap(({ key, value: run }) => {
    const about = { service: null, key: null, audience: servicesOf(run.plan) };
    return isInForce(run) && run.nextAt === null ? remind(`The plan ${key} has been in force`, run, about) : [];
  });
  return [...placed, ...runs];
}

export function flappingAlerts(
  { env, service, count, keys }: ServiceRef & { count: number; keys: string[] },
  now: number,
): NewAlert[] {
  if (count <= MOST_TRANSITIONS_A_MINUTE) return [];
  const message = `Breakers in ${service} changed state ${count} times in a minute: ${some(keys)}`;
  const once = `flapping/${env}/${service}/${Math.floor(now / FLAPPING_REPEAT_MS)}`;
  return [{ type: 'breaker-flapping', env, service, key: null, message, audience: [service], once }];
}
