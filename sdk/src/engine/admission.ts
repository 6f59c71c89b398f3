// Whether a call may go: the switch, then the limits, then the breaker. Nothing is spent until all three agree.
import { REFUSED } from '../guards/breaker/circuit-breaker.js';
import { attributeText } from './attributes.js';
import type { GuardedKey } from './guarded-key.js';
import type { LimitGuard } from './limit-guards.js';
import { Ticket } from './ticket.js';
import type { Attributes, RefusalReason, SpendOptions } from './types.js';

/** A `call` reports how it ended. A `check` never does, so it can neither hold a slot nor be a breaker's probe. */
export type Purpose = 'call' | 'check';

export interface Denial {
  readonly allowed: false;
  readonly reason: RefusalReason;
  readonly retryAfterMs: number;
  /** The limit that refused, and the `by` value that it refused. */
  readonly guard: LimitGuard | undefined;
  readonly value: string;
}

/** A limit, and the value under which a waiting call spends from it. */
export interface Claim {
  guard: LimitGuard;
  value: string;
}

/** Which limits the caller can queue for. */
type WaitsFor = 'nothing' | 'rates' | 'everything';

const FORCED_RETRY_MS = 1000;

const describeOverflow = ({ name }: LimitGuard): string =>
  `The limit ${JSON.stringify(name)} has no room for more values, so new ones share one quota and are being refused.`;

function deny(key: GuardedKey, reason: RefusalReason, retryAfterMs: number, guard?: LimitGuard, value = ''): Denial {
  const { counts } = key.stats;
  if (reason === 'limited') counts.limited++;
  else if (reason === 'open') counts.open++;
  else counts.degraded++;
  key.stats.used = true;
  if (value !== '') key.stats.addRefusedValue(value, guard?.showsValues === true);
  if (guard?.limiter.isOverflowing) key.warn(describeOverflow(guard), performance.now());
  return { allowed: false, reason, retryAfterMs, guard, value };
}

export const denyDegraded = (key: GuardedKey): Denial => deny(key, 'degraded', 0);

export const denyOpen = (key: GuardedKey, now: number): Denial =>
  deny(key, 'open', key.breaker?.retryAfterMs(now) ?? 0);

export const denyLimited = (key: GuardedKey, { guard, value }: Claim, demand: SpendOptions, now: number): Denial =>
  deny(key, 'limited', guard.limiter.retryAfterMs(value, demand, now), guard, value);

export function switchValue({ degradeSwitch }: GuardedKey, attributes: Attributes | undefined): string {
  return degradeSwitch?.by === undefined ? '' : attributeText(attributes, degradeSwitch.by);
}

/** Reads each limit's `by` value into its guard, and returns the switch's. */
function readValues(key: GuardedKey, attributes: Attributes | undefined): string {
  const value = switchValue(key, attributes);
  let missing = value === '' ? key.degradeSwitch?.by : undefined;
  for (const guard of key.limits) {
    if (guard.by === undefined) continue;
    guard.value = attributeText(attributes, guard.by);
    if (guard.value === '') missing = guard.by;
  }
  if (missing !== undefined) key.countMissing(missing);
  return value;
}

export function passSwitch(
  key: GuardedKey,
  position: number | undefined,
  purpose: Purpose,
): 'pass' | 'probe' | 'degrade' {
  const { degradeSwitch } = key;
  if (degradeSwitch === undefined || position === undefined) return 'pass';
  const verdict = degradeSwitch.decide(position, purpose);
  if (verdict !== 'degrade' || !degradeSwitch.shadow) return verdict;
  key.stats.counts.shadowDegraded++;
  return 'pass';
}

/** The breaker's generation, `REFUSED` for a call that it will not count, or undefined for one that it stops. */
export function passBreaker({ breaker, stats }: GuardedKey, purpose: Purpose, now: number): number | undefined {
  if (breaker === undefined) return REFUSED;
  if (purpose === 'call') {
    const generation = breaker.admit(now);
    if (generation !== REFUSED) return generation;
  } else if (breaker.passes(now)) {
    return REFUSED;
  }
  if (!breaker.shadow) return undefined;
  stats.counts.shadowOpen++;
  return REFUSED;
}

/** Of the limits that refuse, the one that will refuse longest speaks for all. */
function denyByLongest(key: GuardedKey, first: LimitGuard, demand: SpendOptions, now: number): Denial {
  let longest = first;
  let longestMs = -1;
  for (const guard of key.limits) {
    if (guard.shadow || guard.verdict !== 'refuse') continue;
    const retryAfterMs = guard.limiter.retryAfterMs(guard.value, demand, now);
    if (retryAfterMs <= longestMs) continue;
    longest = guard;
    longestMs = retryAfterMs;
  }
  return deny(key, 'limited', longestMs, longest, longest.value);
}

/** Leaves each limit's verdict in its guard. True if the call must wait. */
function checkLimits(key: GuardedKey, demand: SpendOptions, waitsFor: WaitsFor, now: number): Denial | boolean {
  let refusing: LimitGuard | undefined;
  let mustWait = false;
  let shadowRefuses = false;
  for (const guard of key.limits) {
    let verdict = guard.limiter.check(guard.value, demand, now);
    if (verdict === 'wait' && (waitsFor === 'nothing' || (waitsFor === 'rates' && guard.holdsSlots))) {
      verdict = guard.limiter.goesOnCredit?.(guard.value, demand, now) ? 'admit' : 'refuse';
    }
    guard.verdict = verdict;
    if (verdict === 'admit') continue;
    if (guard.shadow) shadowRefuses ||= verdict === 'refuse';
    else if (verdict === 'wait') mustWait = true;
    else refusing ??= guard;
  }
  if (refusing !== undefined) return denyByLongest(key, refusing, demand, now);
  if (shadowRefuses) key.stats.counts.shadowLimited++;
  return mustWait;
}

/** A call that no guard refuses, but for which some limit has no room yet. */
export interface Queued {
  readonly allowed: undefined;
  readonly claims: Claim[];
  readonly isProbe: boolean;
  /** Where the switch placed it, if it had to. */
  readonly position: number | undefined;
}

/** A check that passed. It holds nothing. */
const PASSED = { allowed: true } as const;

interface Admissions {
  everything: Ticket | Denial | Queued;
  rates: typeof PASSED | Denial | Queued;
  nothing: typeof PASSED | Denial;
}

/** Only a call that waits for everything is a real call, and is given a ticket. */
export function admit<Waits extends WaitsFor>(
  key: GuardedKey,
  attributes: Attributes | undefined,
  demand: SpendOptions,
  waitsFor: Waits,
  now: number,
): Admissions[Waits];
export function admit(
  key: GuardedKey,
  attributes: Attributes | undefined,
  demand: SpendOptions,
  waitsFor: WaitsFor,
  now: number,
): Admissions[WaitsFor] {
  key.stats.takeOverCheck();
  if (key.forced !== undefined) return deny(key, key.forced, key.forced === 'degraded' ? 0 : FORCED_RETRY_MS);
  const purpose = waitsFor === 'everything' ? 'call' : 'check';
  const value = readValues(key, attributes);
  const position = key.degradeSwitch?.place(value, purpose);
  const passage = passSwitch(key, position, purpose);
  if (passage === 'degrade') return denyDegraded(key);
  const mustWait = checkLimits(key, demand, waitsFor, now);
  if (mustWait === true) return queue(key, purpose, { isProbe: passage === 'probe', position }, now);
  if (mustWait !== false) return mustWait;
  const generation = passBreaker(key, purpose, now);
  if (generation === undefined) return denyOpen(key, now);
  const ticket = purpose === 'call' ? new Ticket(key, generation, passage === 'probe', now) : undefined;
  for (const guard of key.limits) {
    if (guard.verdict === 'refuse' || (guard.holdsSlots && ticket === undefined)) continue;
    guard.limiter.take(guard.value, demand, now);
    if (guard.holdsSlots) ticket?.hold(guard.limiter, guard.value);
  }
  return ticket ?? PASSED;
}

function queue(
  key: GuardedKey,
  purpose: Purpose,
  passage: Pick<Queued, 'isProbe' | 'position'>,
  now: number,
): Queued | Denial {
  if (key.breaker?.shadow === false && key.breaker.isShut(now)) return denyOpen(key, now);
  const claims = key.limits
    .filter((guard) => purpose === 'call' || !guard.holdsSlots)
    .map((guard) => ({ guard, value: guard.value }));
  return { allowed: undefined, claims, ...passage };
}
