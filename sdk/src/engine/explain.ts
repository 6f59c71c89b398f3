// What each guard would do with a call, and why, without spending or counting anything.
import { codeParts, fromMs, quote } from '@spillway/contract';
import type { CircuitBreaker } from '../guards/breaker/circuit-breaker.js';
import type { DegradeSwitch } from '../guards/degrade-switch.js';
import { switchValue } from './admission.js';
import { attributeText } from './attributes.js';
import { checkSpendOptions } from './call-options.js';
import type { GuardedKey } from './guarded-key.js';
import type { LimitGuard } from './limit-guards.js';
import type { Attributes, Explanation, GuardVerdict, SpendOptions } from './types.js';

type Finding = Pick<GuardVerdict, 'verdict' | 'why'>;

const REASON_OF = { switch: 'degraded', limit: 'limited', breaker: 'open' } as const;

const rounded = (number: number): number => Math.round(number * 100) / 100;

function explainSwitch(degradeSwitch: DegradeSwitch, value: string): Finding {
  const { percent, by, probes } = degradeSwitch;
  if (percent === 0) return { verdict: 'admit', why: 'nothing holds the switch' };
  const held = `the switch is held at ${percent}%${probes ? ', with a few probes let through' : ''}`;
  if (percent === 100) return { verdict: 'refuse', why: held };
  if (by === undefined) return { verdict: 'maybe', why: `${held} of calls` };
  if (value === '') return { verdict: 'maybe', why: `${held}, and with no ${by} the share is of calls` };
  const position = degradeSwitch.positionOf(value);
  const why = `${held}, and ${by} ${quote(value)} is degraded above ${Math.floor(position * 100) / 100}%`;
  return { verdict: position < percent ? 'refuse' : 'admit', why };
}

function explainLimit(guard: LimitGuard, attributes: Attributes, demand: SpendOptions, now: number): Finding {
  const { limiter, by, name } = guard;
  const value = by === undefined ? '' : attributeText(attributes, by);
  const checked = limiter.check(value, demand, now);
  const verdict = checked === 'wait' && limiter.goesOnCredit?.(value, demand, now) ? 'admit' : checked;
  const { quota, windowMs, remaining } = limiter.standing(value, demand, now);
  const whose = by === undefined ? '' : value === '' ? ` for calls with no ${by}` : ` for ${by} ${quote(value)}`;
  if (quota === Infinity) return { verdict, why: `the limit ${quote(name)} is unlimited${whose}` };
  const size = windowMs === undefined ? `${quota} at once` : `${rounded(quota)} in ${fromMs(Math.round(windowMs))}`;
  const retryAfterMs = verdict === 'admit' ? 0 : limiter.retryAfterMs(value, demand, now);
  const next = retryAfterMs > 0 ? `, and room in ${retryAfterMs}ms` : '';
  return { verdict, why: `the limit ${quote(name)} (${size}) has ${remaining} left${whose}${next}` };
}

function explainBreaker(breaker: CircuitBreaker, now: number): Finding {
  const state = breaker.stateAt(now);
  if (breaker.force) return { verdict: state === 'open' ? 'refuse' : 'admit', why: `the breaker is forced ${state}` };
  if (state === 'closed') {
    const percent = Math.floor(breaker.rampPercent(now));
    if (percent === 100) return { verdict: 'admit', why: 'the breaker is closed' };
    return { verdict: 'maybe', why: `the breaker has just closed, and lets ${percent}% of calls through` };
  }
  if (state === 'half-open') {
    if (breaker.isShut(now)) return { verdict: 'refuse', why: 'the breaker is half-open, and waits for its probes' };
    return { verdict: 'admit', why: 'the breaker is half-open, and this call would be a probe' };
  }
  const { reason, measured, threshold } = breaker.openedBy;
  const figures = measured === undefined ? '' : ` ${measured} against ${threshold ?? ''}`;
  return {
    verdict: 'refuse',
    why: `the breaker is open for ${breaker.retryAfterMs(now)}ms more (${reason}${figures})`,
  };
}

function verdictsOf(key: GuardedKey, attributes: Attributes, demand: SpendOptions, now: number): GuardVerdict[] {
  const { forced, degradeSwitch, limits, breaker } = key;
  const verdicts: GuardVerdict[] = [];
  if (forced) verdicts.push({ guard: 'forced', verdict: 'refuse', shadow: false, why: `a test forces it ${forced}` });
  if (degradeSwitch) {
    const finding = explainSwitch(degradeSwitch, switchValue(key, attributes));
    verdicts.push({ guard: 'switch', shadow: degradeSwitch.shadow, ...finding });
  }
  for (const guard of limits) {
    const { name, shadow } = guard;
    verdicts.push({ guard: 'limit', name, shadow, ...explainLimit(guard, attributes, demand, now) });
  }
  if (breaker) verdicts.push({ guard: 'breaker', shadow: breaker.shadow, ...explainBreaker(breaker, now) });
  return verdicts;
}

const OPENINGS = { refuse: 'Refused', maybe: 'Some calls are refused', wait: 'Queued' } as const;

export function explain(
  key: GuardedKey,
  attributes: Attributes,
  demand: SpendOptions,
  isOverridden: boolean,
): Explanation {
  checkSpendOptions(demand);
  const guards = verdictsOf(key, attributes, demand, performance.now());
  const rule = isOverridden ? 'override' : key.policy.origin;
  const { inCode = {}, served = {} } = key.policy;
  const fromCode = codeParts(inCode, served).flatMap(({ name, status }) => (status === 'kept' ? name : []));
  const facts = { key: key.name, rule, fromCode, guards, timeoutMs: key.timeouts.calls?.timeoutMs } as const;
  for (const verdict of ['refuse', 'maybe', 'wait'] as const) {
    const decider = guards.find((guard) => guard.verdict === verdict && !guard.shadow);
    if (decider === undefined) continue;
    const summary = `${OPENINGS[verdict]}: ${decider.why}.`;
    if (verdict !== 'refuse') return { ...facts, allowed: true, summary };
    const reason = decider.guard === 'forced' ? key.forced : REASON_OF[decider.guard];
    return { ...facts, allowed: false, reason, summary };
  }
  return {
    ...facts,
    allowed: true,
    summary: `Allowed: ${rule === 'none' ? 'the key has no rule' : 'no guard objects'}.`,
  };
}
