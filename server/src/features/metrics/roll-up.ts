import { Injectable, type OnModuleInit } from '@nestjs/common';
import { provenTime } from '../../platform/clock/server-time.js';
import { Leadership } from '../../platform/cluster/leadership.js';
import { Feed, type ServiceMinute } from './feed.js';
import { FleetMetrics } from './fleet-metrics.js';
import { MinuteRows } from './history-rows.js';
import { History } from './history.js';
import { floorTo, MINUTE } from './ticks.js';
import { Transitions } from './transitions.js';

/** How long after a minute ends its last frames may still arrive. */
const GRACE_SECONDS = 5;
/** A large service is done in pieces, so that a kill switch never waits long for the database or for this thread. */
const SECONDS_A_READ = 5;
const KEYS_A_WRITE = 50;

/** Once a minute, the leader turns the feed into history and deletes what is too old. */
@Injectable()
export class RollUp implements OnModuleInit {
  /** Not stored: a new leader goes over all that the feed still holds. */
  private doneTo = 0;

  constructor(
    private readonly feed: Feed,
    private readonly fleet: FleetMetrics,
    private readonly history: History,
    private readonly leadership: Leadership,
    private readonly transitions: Transitions,
  ) {}

  onModuleInit(): void {
    this.leadership.every('roll up metrics', 1000, () => this.run());
  }

  private async run(): Promise<void> {
    const to = floorTo(this.fleet.end - GRACE_SECONDS, MINUTE);
    if (to === this.doneTo) return;
    // From the start of the feed unless this node did the minute before, since another may have led meanwhile.
    const from = this.doneTo === to - MINUTE ? this.doneTo : 0;
    for (const minute of await this.feed.minutesWithin(from, to)) {
      await this.store(minute);
    }
    this.doneTo = to;
    await this.feed.forgetBefore(to - MINUTE);
    const provenEnd = provenTime() / 1000;
    await this.history.expire(1, provenEnd);
    await this.history.expire(MINUTE, provenEnd);
    await this.transitions.forgetBefore(this.history.oldestKept(MINUTE, provenEnd));
  }

  private async store(minute: ServiceMinute): Promise<void> {
    const rows = new MinuteRows(minute.start);
    for (let from = minute.start; from < minute.start + MINUTE; from += SECONDS_A_READ) {
      rows.add(await this.feed.framesOf(minute, { from, to: from + SECONDS_A_READ }));
    }
    for (const batch of rows.batches(KEYS_A_WRITE)) await this.history.store(minute, batch);
  }
}
