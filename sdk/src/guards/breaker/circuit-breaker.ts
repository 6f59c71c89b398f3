import { isDeepStrictEqual } from 'node:util';
import type { BreakerState, BreakerTransition, Compiled, KeyEntry } from '@spillway/contract';
import type { Outcome } from '../../engine/types.js';
import { carryOver, CountWindow, TimeWindow, type CallWindow } from './call-window.js';
import { Thresholds, type Cause } from './thresholds.js';

const FIRST_RAMP_PERCENT = 10;

type Listener = (transition: Omit<BreakerTransition, 'key'>, shadow: boolean) => void;

type Definition = Compiled<'breaker'>;

const windowOf = ({ window }: Definition): CallWindow =>
  'calls' in window ? new CountWindow(window.calls) : new TimeWindow(window.ms);

/** The state moves when it is asked for, so a breaker needs no timer. */
export class CircuitBreaker {
  shadow = false;
  force: KeyEntry['force'] = undefined;
  /** Why it last opened. */
  openedBy: Cause = { reason: '' };

  private state: BreakerState = 'closed';
  /** Rises with each transition, so that the result of a call admitted before one is discarded. */
  private generation = 0;
  private failuresInARow = 0;
  private failedProbeRounds = 0;
  private probing = { running: 0, passed: 0, lastStartedAt: 0 };
  private rampEndsAt = -Infinity;

  private thresholds: Thresholds;
  private window: CallWindow;
  private probePatienceMs = 0;

  constructor(
    private readonly listener: Listener,
    private definition: Definition,
    private since: number,
  ) {
    this.thresholds = new Thresholds(definition);
    this.window = windowOf(definition);
  }

  configure(breaker: Definition, force: KeyEntry['force'], timeoutMs: number, now: number): void {
    this.resizeWindow(breaker, now);
    this.definition = breaker;
    this.probePatienceMs = Math.max(breaker.openForMs, timeoutMs);
    this.rampEndsAt = Math.min(this.rampEndsAt, this.since + breaker.rampUpMs);
    this.thresholds = new Thresholds(breaker);
    // An operator's force applies even in shadow mode.
    this.shadow = breaker.mode === 'shadow' && force === undefined;
    if (force !== this.force) this.applyForce(force, now);
    if (this.state === 'half-open') this.closeIfProven(now);
  }

  /** The rule no longer has a breaker: it closes, and calls still running cannot open it. */
  retire(now: number): void {
    const reason = this.force === undefined ? 'removed' : 'forceLifted';
    if (this.state !== 'closed') this.moveTo('closed', { reason }, now);
    this.force = 'closed';
  }

  stateAt(now: number): BreakerState {
    if (this.state === 'open' && this.force === undefined && now - this.since >= this.openMs) {
      this.moveTo('half-open', { reason: 'openFor', threshold: this.openMs }, now);
    }
    return this.state;
  }

  /** True while it is open, or half-open with all its probes out. */
  refusesEveryCall(now: number): boolean {
    const state = this.stateAt(now);
    if (state !== 'half-open') return state === 'open';
    const { probing } = this;
    // A probe that hangs gives up its place. If it ends after all, it still counts.
    if (now - probing.lastStartedAt >= this.probePatienceMs) probing.running = 0;
    return probing.running + probing.passed >= this.definition.probes;
  }

  /** The share of calls let through while closed. */
  rampPercent(now: number): number {
    if (now >= this.rampEndsAt) return 100;
    return FIRST_RAMP_PERCENT + ((100 - FIRST_RAMP_PERCENT) * (now - this.since)) / (this.rampEndsAt - this.since);
  }

  /** Notes that an admitted call begins. Returns the generation under which to record it. */
  begin(now: number): number {
    if (this.state === 'half-open') {
      this.probing.running++;
      this.probing.lastStartedAt = now;
    }
    return this.generation;
  }

  record(generation: number, outcome: Outcome, latencyMs: number, now: number): void {
    if (generation !== this.generation || this.force !== undefined) return;
    if (this.state === 'half-open') this.recordProbe(outcome, latencyMs, now);
    else if (outcome !== 'abandoned') this.recordCall(outcome !== 'success', latencyMs, now);
  }

  retryAfterMs(now: number): number {
    if (this.state !== 'open') return 0;
    return Math.ceil(this.force === undefined ? this.since + this.openMs - now : this.definition.openForMs);
  }

  private get openMs(): number {
    const { openForMs, maxOpenForMs } = this.definition;
    return this.failedProbeRounds === 0 ? openForMs : Math.min(maxOpenForMs, openForMs * 2 ** this.failedProbeRounds);
  }

  private recordCall(failed: boolean, latencyMs: number, now: number): void {
    this.window.add(failed, latencyMs > this.thresholds.slowMs, now);
    this.failuresInARow = failed ? this.failuresInARow + 1 : 0;
    const cause = this.thresholds.reached(this.window.total, this.failuresInARow);
    if (cause !== undefined) this.moveTo('open', cause, now);
  }

  private recordProbe(outcome: Outcome, latencyMs: number, now: number): void {
    this.probing.running = Math.max(0, this.probing.running - 1);
    if (outcome === 'abandoned') return;
    const { slowMs } = this.thresholds;
    if (outcome === 'success' && latencyMs <= slowMs) {
      this.probing.passed++;
      this.closeIfProven(now);
      return;
    }
    this.failedProbeRounds++;
    const slowProbe = { reason: 'probeSlow', measured: Math.round(latencyMs), threshold: slowMs };
    this.moveTo('open', outcome === 'success' ? slowProbe : { reason: 'probeFailed' }, now);
  }

  private closeIfProven(now: number): void {
    const { passed } = this.probing;
    if (passed < this.definition.probes) return;
    this.moveTo('closed', { reason: 'probesPassed', measured: passed, threshold: this.definition.probes }, now);
  }

  private applyForce(force: KeyEntry['force'], now: number): void {
    this.force = force;
    const state = force ?? 'closed';
    const cause = { reason: force === undefined ? 'forceLifted' : 'forced' };
    if (state !== this.state) this.moveTo(state, cause, now);
    if (force === 'open') this.openedBy = cause;
    if (force === 'closed') this.rampEndsAt = -Infinity;
  }

  private resizeWindow(breaker: Definition, now: number): void {
    if (isDeepStrictEqual(breaker.window, this.definition.window)) return;
    const window = windowOf(breaker);
    carryOver(this.window, window, now);
    this.window = window;
  }

  private moveTo(to: BreakerState, cause: Cause, now: number): void {
    const transition = { from: this.state, to, ...cause, afterMs: Math.round(now - this.since) };
    this.state = to;
    this.since = now;
    this.generation++;
    this.probing = { running: 0, passed: 0, lastStartedAt: now };
    if (to === 'open') this.openedBy = cause;
    if (to === 'closed') {
      this.window = windowOf(this.definition);
      this.failuresInARow = this.failedProbeRounds = 0;
      this.rampEndsAt = now + this.definition.rampUpMs;
    }
    this.listener(transition, this.shadow);
  }
}
