import type { Permit } from '../../engine/types.js';
import { systemClock, type Timer } from '../../guards/time/clock.js';
import { startDeadline } from '../../guards/time/waiting.js';

/** As `settle` and `timeOut` take them. */
export type Reading = [latencyMs: number, stalledMs: number];

/** Times the work under a permit against its timeout. Stalls of the event loop take nothing from that time. */
export class PermitTimer {
  private startedAt = 0;
  private stalledAtStart = 0;
  private timer: Timer | undefined;

  /** If a caller is waiting on the work, the timer keeps the process alive. */
  constructor(
    private readonly permit: Permit,
    private readonly isAwaited: boolean,
    private readonly onTimeout: () => void,
  ) {
    this.restart();
  }

  restart(): void {
    const { timeoutMs } = this.permit;
    this.startedAt = systemClock.now();
    this.stalledAtStart = this.permit.stalledMs();
    if (timeoutMs !== undefined && this.timer === undefined) this.wait(timeoutMs, timeoutMs);
  }

  read(): Reading {
    return [systemClock.now() - this.startedAt, this.permit.stalledMs() - this.stalledAtStart];
  }

  stop(): void {
    systemClock.stopTimer(this.timer);
    this.timer = undefined;
  }

  private wait(delayMs: number, timeoutMs: number): void {
    const check = (): void => {
      // After a stall this runs late, when the timer may have been stopped.
      if (this.timer !== timer) return;
      this.timer = undefined;
      const [latencyMs, stalledMs] = this.read();
      const leftMs = timeoutMs - (latencyMs - stalledMs);
      if (leftMs > 0) this.wait(leftMs, timeoutMs);
      else this.onTimeout();
    };
    const timer = (this.timer = startDeadline(systemClock, check, delayMs));
    if (!this.isAwaited) timer.unref();
  }
}
