import type { Call, Hold } from '../guards/call.js';
import type { Deadline, Deadlines } from '../guards/time/deadlines.js';
import type { GuardedKey } from './guarded-key.js';
import type { Outcome } from './types.js';

/** What an admitted call holds, and the one place where its end is counted. */
export class Ticket implements Deadline {
  previous: Deadline | undefined = undefined;
  next: Deadline | undefined = undefined;
  dueAt = 0;
  /** How long the first value took, for a call whose answer is a stream. */
  firstValue: { latencyMs: number; stalledMs: number } | undefined = undefined;
  readonly startedAt: number;
  private readonly isProbe: boolean;
  private readonly holds: Hold | undefined;
  private holdsSlots = false;
  /** Takes the slots back if the call never ends. */
  private lease: Deadlines | undefined = undefined;
  private outcome: Outcome | undefined = undefined;
  private isRunning = true;
  /** The stall clock's reading at the start, if a guard will judge the call's latency. */
  private readonly stalledAtStart: number | undefined = undefined;

  constructor(
    readonly key: GuardedKey,
    call: Call,
  ) {
    this.startedAt = call.now;
    this.isProbe = call.isProbe;
    this.holds = call.holds;
    key.stats.inFlight++;
    for (let hold = this.holds; hold !== undefined; hold = hold.next) this.holdsSlots ||= hold.release !== undefined;
    if (this.holdsSlots) this.moveLease((key.guards.timeout ?? key.runtime).slotHolders, this.startedAt);
    if (key.needsOutcomes || key.guards.timeout !== undefined) {
      key.runtime.stalls.callBegan(this.startedAt);
      this.stalledAtStart = key.runtime.stalls.stalledAt(this.startedAt);
    }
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
    const overdue = this.key.guards.timeout?.overdue;
    if (overdue !== undefined) this.moveLease(overdue, now);
    this.record(outcome, now, latencyMs, Math.max(0, latencyMs - stalledMs));
  }

  /** The call has really ended. Only the first outcome counts. */
  settle(
    outcome: Outcome,
    now: number,
    latencyMs = this.firstValue?.latencyMs ?? now - this.startedAt,
    stalledMs = this.firstValue?.stalledMs ?? this.stalledSinceStart(now),
  ): void {
    if (!this.isRunning) return;
    this.isRunning = false;
    this.key.stats.inFlight--;
    const judgedMs = Math.max(0, latencyMs - stalledMs);
    this.release(this.outcome ?? outcome, judgedMs);
    if (this.outcome === undefined) this.record(outcome, now, latencyMs, judgedMs);
  }

  /** The call has held its slots for too long. If it has no outcome yet, it may still give one. */
  expire(): void {
    if (this.holdsSlots) {
      this.key.warn('A call never ended, so its concurrency slot was taken back. Does it ignore its signal?');
    }
    if (this.outcome === undefined) this.release('abandoned', 0);
    else this.settle(this.outcome, this.key.runtime.clock.now());
  }

  private moveLease(lease: Deadlines, now: number): void {
    this.lease?.remove(this);
    (this.lease = lease).add(this, now);
  }

  private release(outcome: Outcome, latencyMs: number): void {
    this.lease?.remove(this);
    if (!this.holdsSlots) return;
    this.holdsSlots = false;
    for (let hold = this.holds; hold !== undefined; hold = hold.next) hold.release?.(outcome, latencyMs);
  }

  stalledSinceStart(now: number): number {
    if (this.stalledAtStart === undefined) return 0;
    return this.key.runtime.stalls.stalledAt(now) - this.stalledAtStart;
  }

  /** Reports carry the latency that the caller felt. Guards go by `judgedMs`. */
  private record(outcome: Outcome, now: number, latencyMs: number, judgedMs: number): void {
    const { name, stats, runtime } = this.key;
    this.outcome = outcome;
    if (this.stalledAtStart !== undefined) runtime.stalls.callEnded();
    for (let hold = this.holds; hold !== undefined; hold = hold.next) hold.record?.(outcome, judgedMs, now);
    if (outcome === 'abandoned') return;
    const { counts } = stats;
    if (outcome === 'success') counts.ok++;
    else if (outcome === 'failure') counts.errors++;
    else counts.timeouts++;
    if (this.isProbe) counts.probes++;
    if (this.isProbe && outcome !== 'success') counts.probeFailures++;
    stats.addLatency(latencyMs);
    const { events } = runtime.telemetry;
    if (events.listeners.call.length > 0 && this.key.isCounted) events.emit('call', { key: name, outcome, latencyMs });
  }
}
