// How a plan's lower limit is laid over a rule. All pure.
import { fromMs, limitName, RULE_DEFAULTS, toRate } from '@spillway/contract';
import type { Limit, Rate, Rule, Tightening } from '@spillway/contract';

type Lowering = Pick<Tightening, 'limit' | 'rate' | 'max'>;

export const limitNamed = (rule: Rule, name: string): Limit | undefined =>
  rule.limits?.find((each) => limitName(each) === name);

/** Why a lowering cannot apply to this rule, if it cannot. */
export function whyNotTightened(rule: Rule, { limit: name, rate }: Lowering): string | undefined {
  const limit = limitNamed(rule, name);
  if (limit === undefined) return `has no limit named ${name}`;
  if (limit.mode === 'shadow') return `has its limit ${name} in shadow mode, where it refuses nothing`;
  if ('rate' in limit === (rate !== undefined)) return undefined;
  return `has a limit ${name} that takes ${rate === undefined ? 'a rate' : 'a max'}`;
}

/** A lower rate over a longer period must not let more through at once: 600/m is looser than 100/s in its first second. */
function lowerRate(limit: Extract<Limit, { rate: Rate }>, rate: Rate): Limit {
  const [from, to] = [toRate(limit.rate), toRate(rate)];
  const [lowered, whole] = [to.count * from.periodMs, from.count * to.periodMs];
  if (lowered >= whole) return limit;
  if (limit.algorithm === undefined || limit.algorithm === 'token-bucket') {
    return { ...limit, rate, burst: Math.ceil(((limit.burst ?? from.count) * lowered) / whole) };
  }
  return { ...limit, rate: to.count <= from.count ? rate : `${from.count}/${fromMs(Math.ceil(whole / to.count))}` };
}

/** Never raises anything, whether the rule states it or leaves it to its default. */
function lower(limit: Limit, { rate, max }: Lowering): Limit {
  if ('rate' in limit) return rate === undefined ? limit : lowerRate(limit, rate);
  if (max === undefined) return limit;
  if (limit.algorithm === 'concurrency') return { ...limit, max: Math.min(limit.max, max) };
  const stated = { ...RULE_DEFAULTS.adaptive, ...limit };
  const most = Math.min(Math.max(max, 1), stated.max);
  return { ...limit, max: most, min: Math.min(stated.min, most), initial: Math.min(stated.initial, most) };
}

export function tighten(rule: Rule, lowerings: readonly Lowering[] | undefined): Rule {
  if (lowerings === undefined || rule.limits === undefined) return rule;
  const limits = rule.limits.map((limit) =>
    lowerings.filter((each) => each.limit === limitName(limit)).reduce(lower, limit),
  );
  return { ...rule, limits };
}
