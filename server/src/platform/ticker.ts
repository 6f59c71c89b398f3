import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { log } from './log.js';

const REPEAT_LOG_EVERY_MS = 60_000;

export interface LoopHealth {
  name: string;
  failures: number;
  /** How long ago the run that has not ended yet was due to start. */
  lagMs: number;
}

/** Runs all background work, so that none overlaps itself, crashes the server or runs after the database has closed. */
@Injectable()
export class Ticker implements OnModuleDestroy {
  /** Runs that have failed since this node started. */
  failedRuns = 0;
  private readonly loopsByName = new Map<string, { failures: number; dueAt: number }>();
  private stopped = false;
  private readonly running = new Set<Promise<void>>();
  private readonly failing = new Map<string, { failures: number; loggedAt: number }>();

  /** Runs `work` again `pauseMs` after each run ends. */
  every(name: string, pauseMs: number, work: () => Promise<void> | void): void {
    const loop = { failures: 0, dueAt: Infinity };
    this.loopsByName.set(name, loop);
    void (async () => {
      for (;;) {
        loop.dueAt = performance.now() + pauseMs;
        await sleep(pauseMs, undefined, { ref: false });
        if (this.stopped) return;
        await this.once(name, work);
      }
    })();
  }

  loops(): LoopHealth[] {
    const now = performance.now();
    return [...this.loopsByName].map(([name, { failures, dueAt }]) => ({
      name,
      failures,
      lagMs: Math.max(0, now - dueAt),
    }));
  }

  /**
   * Never rejects. Work that keeps failing is logged once a minute, with its latest error. If the work is one part of a
   * loop's run, name that `loop`, so that a failure counts against it.
   */
  async once(name: string, work: () => Promise<void> | void, loop = name): Promise<void> {
    if (this.stopped) return;
    const run = this.attempt(name, work, loop);
    this.running.add(run);
    await run;
    this.running.delete(run);
  }

  async onModuleDestroy(): Promise<void> {
    this.stopped = true;
    await Promise.all(this.running);
  }

  private async attempt(name: string, work: () => Promise<void> | void, loopName: string): Promise<void> {
    try {
      await work();
      const { failures } = this.failing.get(name) ?? {};
      if (this.failing.delete(name)) log.info({ work: name, failures }, 'background work recovered');
    } catch (error) {
      const loop = this.loopsByName.get(loopName);
      if (loop) loop.failures++;
      this.noteFailure(name, error);
    }
  }

  private noteFailure(name: string, error: unknown): void {
    const spell = this.failing.get(name) ?? { failures: 0, loggedAt: -Infinity };
    this.failing.set(name, spell);
    spell.failures++;
    this.failedRuns++;
    if (performance.now() - spell.loggedAt < REPEAT_LOG_EVERY_MS) return;
    spell.loggedAt = performance.now();
    log.error({ work: name, failures: spell.failures, err: error }, 'background work failed');
  }
}
