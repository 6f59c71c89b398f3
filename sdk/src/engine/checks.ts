// Decisions for callers that never say how their call ended.
import { admit, denyLimited, passSwitch, switchValue, type Claim, type Denial } from './admission.js';
import { attributeText } from './attributes.js';
import { checkSpendOptions, NO_OPTIONS } from './call-options.js';
import type { GuardedKey } from './guarded-key.js';
import { waitForTurn } from './queueing.js';
import type { AcquireOptions, Attributes, Decision, SpendOptions } from './types.js';

export function isDegraded(key: GuardedKey, attributes: Attributes | undefined): boolean {
  const value = switchValue(key, attributes);
  if (value === '' && key.degradeSwitch?.by !== undefined) key.countMissing(key.degradeSwitch.by);
  const position = key.degradeSwitch?.place(value, 'check');
  const degraded = key.forced === 'degraded' || passSwitch(key, position, 'check') === 'degrade';
  if (degraded) key.stats.counts.degraded++;
  else key.stats.countCheck();
  return degraded;
}

const warned = new WeakSet<GuardedKey>();

function warnOfBlindGuards(key: GuardedKey): void {
  warned.add(key);
  key.warnOnce(
    'tryAcquire, acquire and check never learn how a call ends, so they neither fill a concurrency limit nor trip a breaker. Use run or permit for that.',
  );
}

function begin(key: GuardedKey, options: SpendOptions): number {
  if (options !== NO_OPTIONS) checkSpendOptions(options);
  if (key.needsOutcomes && !warned.has(key)) warnOfBlindGuards(key);
  return performance.now();
}

function allow(claims: readonly Claim[], options: SpendOptions, now: number): Decision {
  let remaining = Infinity;
  for (const { guard, value } of claims) {
    if (!guard.shadow && !guard.holdsSlots)
      remaining = Math.min(remaining, guard.limiter.remaining(value, options, now));
  }
  return { allowed: true, remaining, retryAfterMs: 0 };
}

function refuse({ reason, retryAfterMs, guard, value }: Denial, options: SpendOptions, now: number): Decision {
  // Something may be left that is too little for this call's cost.
  const remaining = guard?.limiter.remaining(value, options, now) ?? 0;
  return { allowed: false, remaining, retryAfterMs, reason };
}

export function tryAcquire(key: GuardedKey, attributes: Attributes | undefined, options: SpendOptions): Decision {
  const now = begin(key, options);
  const guard = key.soleLimit;
  if (guard?.limiter.tryTake === undefined || key.forced !== undefined) return decide(key, attributes, options, now);
  key.stats.takeOverCheck();
  const value = guard.by === undefined ? '' : attributeText(attributes, guard.by);
  if (value === '' && guard.by !== undefined) key.countMissing(guard.by);
  const remaining = guard.limiter.tryTake(value, options, now);
  if (remaining < 0) return refuse(denyLimited(key, { guard, value }, options, now), options, now);
  key.stats.counts.allowed++;
  return { allowed: true, remaining, retryAfterMs: 0 };
}

function decide(key: GuardedKey, attributes: Attributes | undefined, options: SpendOptions, now: number): Decision {
  const admitted = admit(key, attributes, options, 'nothing', now);
  if (!admitted.allowed) return refuse(admitted, options, now);
  key.stats.counts.allowed++;
  return allow(key.limits, options, now);
}

/** How a method puts the result of a check to its caller. */
interface Answers<Answer> {
  allow(claims: readonly Claim[], options: SpendOptions, now: number): Answer;
  refuse(denial: Denial, options: SpendOptions, now: number): Answer;
}

/** A check that waits where a rate limit allows it. */
export async function awaitCheck<Answer>(
  key: GuardedKey,
  attributes: Attributes | undefined,
  options: AcquireOptions,
  answers: Answers<Answer>,
): Promise<Answer> {
  let now = begin(key, options);
  options.signal?.throwIfAborted();
  let claims: readonly Claim[] = key.limits;
  const admitted = admit(key, attributes, options, 'rates', now);
  if (admitted.allowed === false) return answers.refuse(admitted, options, now);
  if (admitted.allowed === undefined) {
    claims = admitted.claims;
    const denial = await waitForTurn(key, admitted, { ...options, attributes }, 'check');
    now = performance.now();
    if (denial) return answers.refuse(denial, options, now);
  }
  key.stats.counts.allowed++;
  key.stats.used = true;
  return answers.allow(claims, options, now);
}

export function acquire(
  key: GuardedKey,
  attributes: Attributes | undefined,
  options: AcquireOptions,
): Promise<Decision> {
  return awaitCheck(key, attributes, options, { allow, refuse });
}
