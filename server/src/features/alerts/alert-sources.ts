import { Injectable, type OnModuleInit } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { serverTime } from '../../platform/clock/server-time.js';
import { Leadership } from '../../platform/cluster/leadership.js';
import { Ticker } from '../../platform/ticker.js';
import { Documents } from '../changes/documents.js';
import { Writer } from '../changes/writer.js';
import { Instances } from '../delivery/instances.js';
import { Catalog } from '../environments/catalog.js';
import { Live } from '../live/live.js';
import { Transitions } from '../metrics/transitions.js';
import { alertsOfChange } from './alerts-of-change.js';
import { flappingAlerts, lagAlerts, REMINDED_KINDS, reminders } from './conditions-to-alert.js';
import { raise, type NewAlert } from './raise.js';

const LOOK_EVERY_MS = 5000;

/** Where alerts come from. One about a change is stored in that change's transaction, so a crash cannot lose it. */
@Injectable()
export class AlertSources implements OnModuleInit {
  constructor(
    private readonly catalog: Catalog,
    private readonly database: DataSource,
    private readonly documents: Documents,
    private readonly instances: Instances,
    private readonly leadership: Leadership,
    private readonly live: Live,
    private readonly ticker: Ticker,
    private readonly transitions: Transitions,
    private readonly writer: Writer,
  ) {}

  onModuleInit(): void {
    this.writer.beforeCommit(async (change, { manager }) => {
      await raise(manager, alertsOfChange(change));
    });
    this.writer.afterCommit((change) => this.announce(alertsOfChange(change)));
    this.leadership.every('look for alerts', LOOK_EVERY_MS, async () => {
      const now = serverTime();
      await this.lookFor('flapping breakers', async () =>
        (await this.transitions.countsSince(new Date(now - 60_000))).flatMap((each) => flappingAlerts(each, now)),
      );
      for (const { name: env } of await this.catalog.environments()) {
        await this.lookFor(`alerts in ${env}`, async () => [
          ...(await this.instances.ofEnvironment(env)).flatMap(lagAlerts),
          ...reminders(env, await this.documents.in(env).load(REMINDED_KINDS), now),
        ]);
      }
    });
  }

  /** A check that fails does not block the others. */
  private lookFor(what: string, find: () => Promise<NewAlert[]>): Promise<void> {
    return this.ticker.once(`look for ${what}`, async () =>
      this.announce(await raise(this.database.manager, await find())),
    );
  }

  private announce(raised: Pick<NewAlert, 'env' | 'service'>[]): void {
    for (const { env, service } of raised) this.live.notify({ topic: 'alert', env, service });
  }
}
