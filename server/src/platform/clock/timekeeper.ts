import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DataSource, type EntityManager } from 'typeorm';
import { log } from '../log.js';
import { Ticker } from '../ticker.js';
import { BELIEVE_AFTER_MS, follow, reckon, unprovenMs, type Reckoning } from './reckon.js';
import { adjustTime, serverTime, timeAt } from './server-time.js';
import { msBetween, readMachineClocks, readUptime, sleptMs, type Uptime } from './uptime.js';

const WORK = 'keep time';
const READ_EVERY_MS = 1000;
/** A slower answer does not say when the clock was read. */
const SLOWEST_READING_MS = 500;

interface Reading {
  version: string;
  last: (Reckoning & { uptime: Uptime }) | null;
  wall: number;
  /** By the monotonic clock. The wall clock was read between the two. */
  askedAt: number;
  answeredAt: number;
}

export interface Step {
  ms: number;
  /** The time once it is made. */
  now: number;
}

type StepHook = (step: Step, manager: EntityManager) => Promise<void>;

/** Keeps `serverTime` with the database's wall clock, and so with the other nodes, except when that clock steps. */
@Injectable()
export class Timekeeper implements OnApplicationBootstrap {
  private readonly hooks: StepHook[] = [];
  private machine = readMachineClocks();
  private followedMs = 0;
  private steppedAt: number | null = null;

  constructor(
    private readonly database: DataSource,
    private readonly ticker: Ticker,
  ) {}

  /** Runs in the transaction that follows a lasting step, to move stored deadlines by as much. */
  onStep(hook: StepHook): void {
    this.hooks.push(hook);
  }

  /** Before any feature starts, since they all read the time. */
  async setClock(): Promise<void> {
    const reading = await this.read();
    const { last } = reading;
    const downMs = last ? msBetween(last.uptime, readUptime()) : undefined;
    const counted = last && downMs !== undefined ? last.time + downMs : undefined;
    const reckoning = reckon(last ?? undefined, reading.wall, counted);
    this.followedMs = reckoning.followedMs;
    this.adopt(reckoning, reading);
    await this.ticker.once(WORK, async () => {
      await this.store(this.database.manager, reckoning, reading);
    });
  }

  /** By now every feature has said what a step must move. */
  onApplicationBootstrap(): void {
    this.ticker.every(WORK, READ_EVERY_MS, () => this.tick());
  }

  /** The time by which to judge the deadlines that this transaction reads, even if another node has just moved them. */
  async timeIn(manager: EntityManager): Promise<number> {
    const { last } = await this.read(manager);
    if (last) this.catchUp(last);
    return serverTime();
  }

  private async tick(): Promise<void> {
    const before = this.machine;
    this.machine = readMachineClocks();
    adjustTime(sleptMs(before, this.machine));

    const reading = await this.read();
    const { last, wall, askedAt, answeredAt } = reading;
    if (answeredAt - askedAt > SLOWEST_READING_MS) return;
    if (last) this.catchUp(last);
    const reckoning = reckon(last ?? undefined, wall, timeAt((askedAt + answeredAt) / 2));
    this.adopt(reckoning, reading);
    const followed = follow(reckoning);
    if (followed) await this.step(followed, followed.followedMs - reckoning.followedMs, reading);
    else await this.store(this.database.manager, reckoning, reading);
  }

  private async step(followed: Reckoning, ms: number, reading: Reading): Promise<void> {
    const step = { ms, now: Math.floor(followed.time) };
    await this.database.transaction(async (manager) => {
      if (await this.store(manager, followed, reading)) for (const hook of this.hooks) await hook(step, manager);
    });
    await this.timeIn(this.database.manager);
  }

  /** Makes the steps that have been followed since this node last looked. */
  private catchUp(last: Reckoning): void {
    const stepMs = last.followedMs - this.followedMs;
    if (stepMs === 0) return;
    this.followedMs = last.followedMs;
    this.steppedAt = null;
    adjustTime(stepMs, unprovenMs(last));
    log.warn({ stepMs }, 'followed a step of the wall clock; timers keep the time they had left');
  }

  /** Corrects only as far as the reading proves this node wrong. */
  private adopt(reckoning: Reckoning, { askedAt, answeredAt }: Reading): void {
    const { time, wall, steppedAt } = reckoning;
    adjustTime(Math.min(Math.max(time - timeAt(answeredAt), 0), time - timeAt(askedAt)), unprovenMs(reckoning));
    if (steppedAt !== null && this.steppedAt === null) {
      const message = `the wall clock has stepped; it is ignored unless it stays so for ${BELIEVE_AFTER_MS / 60_000} minutes`;
      log.warn({ stepMs: Math.round(wall - time) }, message);
    }
    if (steppedAt === null && this.steppedAt !== null) log.info('the wall clock is back in step');
    this.steppedAt = steppedAt;
  }

  private async read(manager = this.database.manager): Promise<Reading> {
    const askedAt = performance.now();
    const [row] = await manager.query<[Omit<Reading, 'askedAt' | 'answeredAt'>]>(
      'SELECT version, reckoning AS last, (extract(epoch FROM clock_timestamp()) * 1000)::float8 AS wall FROM clock',
    );
    return { ...row, askedAt, answeredAt: performance.now() };
  }

  /** False if another node has stored a reading since this one was taken. */
  private async store(manager: EntityManager, reckoning: Reckoning, { version }: Reading): Promise<boolean> {
    const [, stored] = await manager.query<[unknown, number]>(
      'UPDATE clock SET reckoning = $1, version = version + 1 WHERE version = $2',
      [JSON.stringify({ ...reckoning, uptime: readUptime() }), version],
    );
    return stored > 0;
  }
}
