import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { LiveNotice } from '@spillway/contract';
import { Bus, type BusTopic } from '../../platform/cluster/bus.js';
import { Ticker } from '../../platform/ticker.js';
import { Writer } from '../changes/writer.js';

/** A thousand acknowledgements or edits make a page fetch once, not a thousand times. */
const GATHER_MS = 150;

/** Gathers what open dashboards should fetch again, and tells every node. */
@Injectable()
export class Live implements OnModuleInit {
  private readonly gathered = new Map<string, LiveNotice>();
  private readonly notices: BusTopic<LiveNotice>;

  constructor(
    private readonly ticker: Ticker,
    private readonly writer: Writer,
    bus: Bus,
  ) {
    this.notices = bus.topic('live');
  }

  notify({ topic, env, service }: LiveNotice): void {
    this.gathered.set(`${topic}/${env}/${service}`, { topic, env, service });
  }

  subscribe(listener: (notice: LiveNotice) => void): void {
    this.notices.subscribe(listener);
  }

  onModuleInit(): void {
    this.writer.afterCommit(({ env, writes }) => {
      for (const { kind, service } of writes) this.notify({ topic: kind.name, env, service: service || null });
    });
    this.ticker.every('tell dashboards', GATHER_MS, () => {
      for (const notice of this.gathered.values()) this.notices.publish(notice);
      this.gathered.clear();
    });
  }
}
