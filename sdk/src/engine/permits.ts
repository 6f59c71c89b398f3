// The two-phase form of a call, for middleware and the sidecar: ask first, and say later how it ended.
import { describeWrongWord } from '@spillway/contract';
import { admit, type Claim, type Denial } from './admission.js';
import { checkSpendOptions } from './call-options.js';
import { awaitCheck } from './checks.js';
import { ruleValue } from './fallbacks.js';
import type { GuardedKey } from './guarded-key.js';
import { waitForTurn } from './queueing.js';
import type { Ticket } from './ticket.js';
import type { LimitStanding, Outcome, Pass, Permit, PermitOptions, Refusal } from './types.js';

const OUTCOMES: readonly Outcome[] = ['success', 'failure', 'timeout', 'abandoned'];

function tightestRate(claims: readonly Claim[], options: PermitOptions, now: number): LimitStanding | undefined {
  let tightest: LimitStanding | undefined;
  for (const { guard, value } of claims) {
    if (guard.shadow || guard.holdsSlots) continue;
    const standing = guard.standing(value, options, now);
    if (standing.remaining < (tightest?.remaining ?? Infinity)) tightest = standing;
  }
  return tightest;
}

const measured = (ms: number | undefined): number | undefined =>
  ms !== undefined && Number.isFinite(ms) && ms >= 0 ? ms : undefined;

function grant(ticket: Ticket, claims: readonly Claim[], options: PermitOptions, now: number): Permit {
  const timeoutMs = ticket.key.timeouts.calls?.timeoutMs;
  if (ticket.key.needsOutcomes || timeoutMs !== undefined) ticket.excuseStalls();
  return {
    allowed: true,
    timeoutMs,
    limit: tightestRate(claims, options, now),
    settle(outcome, latencyMs, stalledMs) {
      const isKnown = OUTCOMES.includes(outcome);
      ticket.settle(isKnown ? outcome : 'abandoned', performance.now(), measured(latencyMs), measured(stalledMs));
      if (!isKnown) throw new TypeError(`The outcome ${describeWrongWord(outcome, OUTCOMES)}`);
    },
    stalledMs: () => ticket.stalledSinceStart(performance.now()),
    timeOut: (latencyMs, stalledMs) =>
      ticket.giveUp('timeout', performance.now(), measured(latencyMs), measured(stalledMs)),
    valueFor: (reason) => ruleValue(ticket.key.policy.rule, reason),
  };
}

function refuse(
  { policy: { rule } }: GuardedKey,
  { reason, retryAfterMs, guard, value }: Denial,
  options: PermitOptions,
  now: number,
): Refusal {
  const page = reason === 'degraded' ? rule.fallback?.page : undefined;
  return {
    allowed: false,
    reason,
    retryAfterMs,
    limit: guard?.standing(value, options, now),
    tier: rule.degrade?.tier,
    page: page && { ...page },
    value: ruleValue(rule, reason),
  };
}

export async function permit(key: GuardedKey, options: PermitOptions): Promise<Permit | Refusal> {
  checkSpendOptions(options);
  options.signal?.throwIfAborted();
  let now = performance.now();
  let claims: readonly Claim[] = key.limits;
  let admitted = admit(key, options.attributes, options, 'everything', now);
  if (admitted.allowed === undefined) {
    claims = admitted.claims;
    admitted = await waitForTurn(key, admitted, options, 'call');
    now = performance.now();
  }
  return admitted.allowed ? grant(admitted, claims, options, now) : refuse(key, admitted, options, now);
}

/** A permit for a caller that never says how its call ended, such as a gateway. It holds no slot. */
export function check(key: GuardedKey, options: PermitOptions): Promise<Pass | Refusal> {
  return awaitCheck<Pass | Refusal>(key, options.attributes, options, {
    allow: (claims, _options, now) => ({ allowed: true, limit: tightestRate(claims, options, now) }),
    refuse: (denial, _options, now) => refuse(key, denial, options, now),
  });
}
