import { REFUSED, type CircuitBreaker } from '../guards/breaker/circuit-breaker.js';
import type { Limiter } from '../guards/limits/limiter.js';
import type { GuardedKey } from './guarded-key.js';
import type { Outcome } from './types.js';

interface Slot {
  limiter: Limiter;
  value: string;
  next: Slot | undefined;
}

/** What an admitted call holds, and the one place where its end is counted. */
export class Ticket {
  readonly allowed = true;
  private readonly breaker: CircuitBreaker | undefined;
  private slots: Slot | undefined = undefined;
  private outcome: Outcome | undefined = undefined;
  private isRunning = true;

  constructor(
    readonly key: GuardedKey,
    private readonly generation: number,
    private readonly isProbe: boolean,
    readonly startedAt: number,
  ) {
    this.breaker = generation === REFUSED ? undefined : key.breaker;
    key.stats.inFlight++;
  }

  hold(limiter: Limiter, value: string): void {
    this.slots = { limiter, value, next: this.slots };
  }

  /** Counts the first outcome. The call keeps its slots, since it may still be running. */
  record(outcome: Outcome, now: number, latencyMs = now - this.startedAt): void {
    if (this.outcome !== undefined) return;
    this.outcome = outcome;
    this.breaker?.record(this.generation, outcome, latencyMs, now);
    if (outcome === 'abandoned') return;
    const { name, stats, surroundings } = this.key;
    const { counts } = stats;
    if (outcome === 'success') counts.ok++;
    else if (outcome === 'failure') counts.errors++;
    else counts.timeouts++;
    if (this.isProbe) counts.probes++;
    if (this.isProbe && outcome !== 'success') counts.probeFailures++;
    stats.addLatency(latencyMs);
    const { events } = surroundings.telemetry;
    if (events.listeners.call.length > 0 && this.key.isCounted) events.emit('call', { key: name, outcome, latencyMs });
  }

  /** The call has really ended. */
  settle(outcome: Outcome, now: number, latencyMs = now - this.startedAt): void {
    if (!this.isRunning) return;
    this.isRunning = false;
    this.key.stats.inFlight--;
    for (let slot = this.slots; slot !== undefined; slot = slot.next) {
      slot.limiter.release?.(slot.value, this.outcome ?? outcome, latencyMs);
    }
    this.record(outcome, now, latencyMs);
  }
}
