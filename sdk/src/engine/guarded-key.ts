import { compileBreaker, type CompiledRule, type KeyEntry, type KeyReport } from '@spillway/contract';
import { CircuitBreaker } from '../guards/breaker/circuit-breaker.js';
import { DegradeSwitch } from '../guards/degrade-switch.js';
import { LastGood } from '../guards/last-good.js';
import { RetryPolicy } from '../guards/retry-policy.js';
import type { StallClock } from '../guards/time/stall-clock.js';
import { Timeouts } from '../guards/time/timeouts.js';
import { KeyStats } from '../telemetry/key-stats.js';
import type { Telemetry } from '../telemetry/telemetry.js';
import { matchLimits, type LimiterFactory, type LimitGuard } from './limit-guards.js';
import type { Explanation, KeyMetrics, RefusalReason } from './types.js';

/** A checked rule, and what is in force on it. */
export interface Policy extends Pick<KeyEntry, 'percent' | 'probes' | 'force'> {
  rule: CompiledRule;
  origin: Explanation['rule'];
  /** What `rule` is merged from. */
  inCode?: CompiledRule;
  served?: CompiledRule;
}

export const NO_POLICY: Policy = { rule: {}, origin: 'none', percent: 0 };

/** What all of an instance's keys share. */
export interface Surroundings {
  readonly telemetry: Telemetry;
  readonly createLimiter: LimiterFactory;
  readonly stalls: StallClock;
  /** One over the number of instances. */
  fleetShare: number;
}

/** One key's guards and counts. It lives through edits, which change its guards in place. */
export class GuardedKey {
  readonly stats = new KeyStats();
  policy = NO_POLICY;
  /** False for a key that there was no room to keep, so that it cannot swell anyone's metrics. */
  isCounted = false;
  /** Set by tests, and outranks the rule. */
  forced: RefusalReason | undefined = undefined;
  degradeSwitch: DegradeSwitch | undefined = undefined;
  limits: readonly LimitGuard[] = [];
  breaker: CircuitBreaker | undefined = undefined;
  timeouts: Timeouts;
  retry: RetryPolicy | undefined = undefined;
  /** Whether the key's rule in code has `retry`, which declares that its calls are safe to repeat. */
  repeatable = false;
  lastGood: LastGood | undefined = undefined;
  /** Whether it has a guard that only works on calls whose end it sees. */
  needsOutcomes = false;
  /** The key's one guard, if that is a plain rate limit: the commonest shape, which `tryAcquire` has a short way for. */
  soleLimit: LimitGuard | undefined = undefined;

  constructor(
    readonly name: string,
    readonly surroundings: Surroundings,
  ) {
    this.timeouts = new Timeouts(0, surroundings.stalls);
  }

  get degradedPercent(): number {
    if (this.forced === 'degraded') return 100;
    return this.degradeSwitch?.shadow ? 0 : this.policy.percent;
  }

  configure(policy: Policy, now: number): void {
    const { limits = [], timeout, retry, fallback } = policy.rule;
    this.policy = policy;
    this.limits = matchLimits(this.limits, limits, (limit) => this.surroundings.createLimiter(limit, this.name));
    this.retune(now);
    const timeoutMs = timeout?.afterMs ?? 0;
    // Calls that are running keep the timeout that they began with.
    if (timeoutMs !== this.timeouts.timeoutMs) this.timeouts = new Timeouts(timeoutMs, this.surroundings.stalls);
    this.configureBreaker(timeoutMs, now);
    this.retry = retry && new RetryPolicy(retry, this.retry);
    this.repeatable = policy.inCode?.retry !== undefined;
    this.lastGood = fallback?.lastGood && (this.lastGood ?? new LastGood()).configure(fallback.lastGood, now);
    this.needsOutcomes = policy.rule.breaker !== undefined || this.limits.some((guard) => guard.holdsSlots);
    const [first] = this.limits;
    const isAlone = this.limits.length === 1 && !this.breaker && policy.percent === 0 && !policy.rule.degrade?.by;
    this.soleLimit = isAlone && first?.shadow === false && !first.limiter.wait ? first : undefined;
  }

  /** Sets everything that depends on the size of the fleet. */
  retune(now: number): void {
    const { policy } = this;
    const { fleetShare } = this.surroundings;
    for (const guard of this.limits) guard.retune(fleetShare, now);
    const hasSwitch = policy.percent > 0 || policy.rule.degrade !== undefined;
    if (policy.percent % 100 === 0) this.degradeSwitch?.forgetChecks();
    this.degradeSwitch = hasSwitch ? (this.degradeSwitch ?? new DegradeSwitch(this.name)) : undefined;
    this.degradeSwitch?.configure(policy, fleetShare, now, policy.rule.degrade);
  }

  warnOnce(message: string, error?: unknown): void {
    this.surroundings.telemetry.logger.warnOnce(`Key ${JSON.stringify(this.name)}: ${message}`, error);
  }

  /** For trouble that the operator should see too. */
  warn(message: string, now: number): void {
    this.surroundings.telemetry.warn(`Key ${JSON.stringify(this.name)}: ${message}`, now);
  }

  /** A misspelt attribute puts every user in one quota, and with no server only the log can show it. */
  countMissing(by: string): void {
    if (this.stats.counts.missingBy++ > 0) return;
    this.warnOnce(`A call lacks the attribute ${JSON.stringify(by)}. Such calls share one quota, and are in no cohort`);
  }

  /** Undefined if there is nothing to say. */
  drainReport(now: number, maskSecret: string): KeyReport | undefined {
    const { stats, breaker } = this;
    const state = breaker === undefined || breaker.shadow ? 'closed' : breaker.stateAt(now);
    if (!stats.used && stats.inFlight === 0 && state === 'closed') return undefined;
    const report = stats.drain(this.name, maskSecret);
    if (breaker !== undefined && state !== 'closed') report.breaker = { state, reason: breaker.openedBy.reason };
    return report;
  }

  metrics(now: number): KeyMetrics {
    const { name: key, stats, breaker, degradedPercent } = this;
    const state = breaker?.shadow ? undefined : breaker?.stateAt(now);
    return { key, counts: { ...stats.counts }, inFlight: stats.inFlight, degradedPercent, breaker: state };
  }

  private configureBreaker(timeoutMs: number, now: number): void {
    const { rule, force } = this.policy;
    if (rule.breaker === undefined && force === undefined) {
      this.breaker?.retire(now);
      this.breaker = undefined;
      return;
    }
    const breaker = rule.breaker ?? compileBreaker({});
    this.breaker ??= new CircuitBreaker(
      (transition, shadow) => {
        this.surroundings.telemetry.breakerMoved({ key: this.name, ...transition }, shadow);
      },
      breaker,
      now,
    );
    this.breaker.configure(breaker, force, timeoutMs, now);
  }
}
