// The slow side of admission: a call takes its limits one by one, waiting where it must.
import { denyDegraded, denyLimited, denyOpen, passBreaker, passSwitch, switchValue } from './admission.js';
import type { Claim, Denial, Purpose, Queued } from './admission.js';
import type { GuardedKey } from './guarded-key.js';
import { Ticket } from './ticket.js';
import type { PermitOptions } from './types.js';

/** Takes what it can now, so that a call with nothing to wait for is not overtaken. */
function claim({ guard, value }: Claim, options: PermitOptions, now: number): boolean | Promise<boolean> {
  const { limiter } = guard;
  const verdict = limiter.check(value, options, now);
  if (verdict === 'refuse') return false;
  if (verdict === 'wait' && !guard.shadow) return limiter.wait?.(value, options, now) ?? false;
  limiter.take(value, options, now);
  return true;
}

/** A call with no value keeps the position that it drew, or the share would be applied to it twice. */
function positionAfterEdit(key: GuardedKey, queued: Queued, { attributes }: PermitOptions): number | undefined {
  const value = switchValue(key, attributes);
  return (value === '' ? queued.position : undefined) ?? key.degradeSwitch?.positionOf(value);
}

/** A ticket for a call, nothing for a check that passed. Rejects with the signal's reason if that aborts. */
export async function waitForTurn(
  key: GuardedKey,
  queued: Queued,
  options: PermitOptions,
  purpose: 'call',
): Promise<Ticket | Denial>;
export async function waitForTurn(
  key: GuardedKey,
  queued: Queued,
  options: PermitOptions,
  purpose: 'check',
): Promise<Denial | undefined>;
export async function waitForTurn(
  key: GuardedKey,
  queued: Queued,
  options: PermitOptions,
  purpose: Purpose,
): Promise<Ticket | Denial | undefined> {
  const { policy } = key;
  const taken: (Claim & { spentAt: number })[] = [];
  let isAdmitted = false;
  try {
    for (const each of queued.claims) {
      if (each.guard.retired) continue;
      const spentAt = performance.now();
      const claimed = claim(each, options, spentAt);
      const hasTurn = typeof claimed === 'boolean' ? claimed : await claimed;
      if (hasTurn) taken.push({ guard: each.guard, value: each.value, spentAt });
      options.signal?.throwIfAborted();
      if (!hasTurn && !each.guard.shadow) return denyLimited(key, each, options, performance.now());
    }
    // The key may have been switched off, or its breaker may have opened, during the wait.
    const passage = key.policy === policy ? 'pass' : passSwitch(key, positionAfterEdit(key, queued, options), purpose);
    if (passage === 'degrade') return denyDegraded(key);
    const now = performance.now();
    const generation = passBreaker(key, purpose, now);
    if (generation === undefined) return denyOpen(key, now);
    isAdmitted = true;
    if (purpose === 'check') return undefined;
    const ticket = new Ticket(key, generation, queued.isProbe || passage === 'probe', now);
    for (const { guard, value } of taken) if (guard.holdsSlots) ticket.hold(guard.limiter, value);
    return ticket;
  } finally {
    if (!isAdmitted) {
      for (const { guard, value, spentAt } of taken) guard.limiter.refund(value, options, performance.now(), spentAt);
    }
  }
}
