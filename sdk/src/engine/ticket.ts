import { REFUSED, type CircuitBreaker } from '../guards/breaker/circuit-breaker.js';
import type { Limiter } from '../guards/limits/limiter.js';
import type { Deadline, Deadlines } from '../guards/time/deadlines.js';
import type { GuardedKey } from './guarded-key.js';
import type { Outcome } from './types.js';

interface Slot {
  limiter: Limiter;
  value: string;
  next: Slot | undefined;
}

/** What an admitted call holds, and the one place where its end is counted. */
export class Ticket implements Deadline {
  readonly allowed = true;
  previous: Deadline | undefined = undefined;
  next: Deadline | undefined = undefined;
  dueAt = 0;
  /** How long the first value took, for a call whose answer is a stream. */
  firstValue: { latencyMs: number; stalledMs: number } | undefined = undefined;
  private readonly breaker: CircuitBreaker | undefined;
  private slots: Slot | undefined = undefined;
  /** Takes the slots back if the call never ends. */
  private lease: Deadlines | undefined = undefined;
  private outcome: Outcome | undefined = undefined;
  private isRunning = true;
  /** The stall clock's reading at the start, for a call whose guards do not judge it by the app's stalls. */
  private stalledAtStart: number | undefined = undefined;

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
    if (this.slots === undefined) this.moveLease(this.key.timeouts.running, this.startedAt);
    this.slots = { limiter, value, next: this.slots };
  }

  /** For a call that waits on something outside the process. */
  excuseStalls(): void {
    const { stalls } = this.key.surroundings;
    stalls.callBegan(this.startedAt);
    this.stalledAtStart = stalls.stalledAt(this.startedAt);
  }

  beginAnswer(now: number): void {
    this.firstValue = { latencyMs: now - this.startedAt, stalledMs: this.stalledSinceStart(now) };
  }

  /** Counts the outcome of a call that nobody waits for any more. It keeps its slots, since it may still be running. */
  giveUp(
    outcome: Outcome,
    now: number,
    latencyMs = now - this.startedAt,
    stalledMs = this.stalledSinceStart(now),
  ): void {
    if (this.outcome !== undefined) return;
    const { overdue } = this.key.timeouts;
    if (overdue !== undefined) this.moveLease(overdue, now);
    this.record(outcome, now, latencyMs, Math.max(0, latencyMs - stalledMs));
  }

  /** The call has really ended. Only the first outcome counts. */
  settle(outcome: Outcome, now: number, latencyMs = this.firstValue?.latencyMs ?? now - this.startedAt): void {
    if (!this.isRunning) return;
    this.isRunning = false;
    this.key.stats.inFlight--;
    const judgedMs = latencyMs - (this.firstValue?.stalledMs ?? this.stalledSinceStart(now));
    this.release(this.outcome ?? outcome, judgedMs);
    if (this.outcome === undefined) this.record(outcome, now, latencyMs, judgedMs);
  }

  /** The lease is up. A call that has no outcome yet may still give one. */
  expire(): void {
    const now = performance.now();
    if (this.slots !== undefined) {
      this.key.warn('A call never ended, so its concurrency slot was taken back. Does it ignore its signal?', now);
    }
    if (this.outcome === undefined) this.release('abandoned', 0);
    else this.settle(this.outcome, now);
  }

  private moveLease(lease: Deadlines, now: number): void {
    this.lease?.remove(this);
    (this.lease = lease).add(this, now);
  }

  private release(outcome: Outcome, latencyMs: number): void {
    this.lease?.remove(this);
    let slot = this.slots;
    this.slots = undefined;
    for (; slot !== undefined; slot = slot.next) slot.limiter.release?.(slot.value, outcome, latencyMs);
  }

  stalledSinceStart(now: number): number {
    if (this.stalledAtStart === undefined) return 0;
    return this.key.surroundings.stalls.stalledAt(now) - this.stalledAtStart;
  }

  /** Reports carry the latency that the caller felt. Guards go by `judgedMs`. */
  private record(outcome: Outcome, now: number, latencyMs: number, judgedMs: number): void {
    const { name, stats, surroundings } = this.key;
    this.outcome = outcome;
    if (this.stalledAtStart !== undefined) surroundings.stalls.callEnded();
    this.breaker?.record(this.generation, outcome, judgedMs, now);
    if (outcome === 'abandoned') return;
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
}
