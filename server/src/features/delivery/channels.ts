import { Injectable, type OnModuleInit } from '@nestjs/common';
import { isSameSnapshot, type Snapshot } from '@spillway/contract';
import pLimit, { type LimitFunction } from 'p-limit';
import { DataSource } from 'typeorm';
import { buildSnapshot } from '../../model/build-snapshot.js';
import { DELIVERED_KINDS } from '../../model/kinds.js';
import { isDatedAt } from '../../model/service-head.js';
import { serviceId, type ServiceRef } from '../../platform/actor.js';
import { Bus } from '../../platform/cluster/bus.js';
import { Sockets } from '../../platform/http/sockets.js';
import { Ticker } from '../../platform/ticker.js';
import { DocumentReader } from '../changes/documents.js';
import { Writer } from '../changes/writer.js';
import { Catalog } from '../environments/catalog.js';
import { Channel } from './channel.js';
import { Lineage } from './lineage.js';

const POLL_EVERY_MS = 1000;

/** Keeps each service's snapshot current on this node. Notifications are fast, and polling covers any that are lost. */
@Injectable()
export class Channels implements OnModuleInit {
  private readonly open = new Map<string, Channel>();
  private readonly reads = new Map<string, { inTurn: LimitFunction; waiting?: Promise<Channel> }>();

  constructor(
    private readonly bus: Bus,
    private readonly catalog: Catalog,
    private readonly database: DataSource,
    private readonly lineage: Lineage,
    private readonly sockets: Sockets,
    private readonly ticker: Ticker,
    private readonly writer: Writer,
  ) {}

  onModuleInit(): void {
    const changed = this.bus.topic<ServiceRef>('service-changed');
    this.writer.afterCommit(({ env, revisions }) => {
      for (const { service } of revisions) changed.publish({ env, service });
    });
    changed.subscribe(async (service) => {
      if (this.reads.has(serviceId(service))) await this.refresh(service);
    });
    this.ticker.every('reconcile snapshots', POLL_EVERY_MS, () => this.reconcile());
  }

  /** The channels that instances have opened on this node. */
  all(): Channel[] {
    return [...this.open.values()];
  }

  find(service: ServiceRef): Channel | undefined {
    return this.open.get(serviceId(service));
  }

  /** An open channel needs no database, so a node goes on serving it through an outage. */
  async ensure(service: ServiceRef): Promise<Channel> {
    return this.find(service) ?? this.refresh(service);
  }

  /** Reads the service again. Reads run one at a time, and callers that arrive during one share the next. */
  refresh({ env, service }: ServiceRef): Promise<Channel> {
    const id = serviceId({ env, service });
    const reads = this.reads.get(id) ?? { inTurn: pLimit(1) };
    this.reads.set(id, reads);
    return (reads.waiting ??= reads.inTurn(async () => {
      reads.waiting = undefined;
      const snapshot = await this.read({ env, service });
      await this.markDiverged(snapshot);
      return this.adopt(snapshot);
    }));
  }

  /** A read that fails throws, and so is never mistaken for a service without rules. */
  read(service: ServiceRef): Promise<Snapshot> {
    return this.database.transaction('REPEATABLE READ', async (manager) => {
      const head = await this.catalog.requireService(service, manager, { evenRemoved: true });
      const reader = new DocumentReader(manager, service.env);
      return buildSnapshot(head, await reader.load(DELIVERED_KINDS, { services: [service.service] }));
    });
  }

  /** Marks this node's instances as diverged if the database was restored while the node was running. */
  private async markDiverged(next: Snapshot): Promise<void> {
    const channel = this.find(next);
    if (!channel || isSameSnapshot(channel.snapshot, next) || !(await this.lineage.isLost(next, channel.snapshot)))
      return;
    for (const { record } of channel.members) record.diverged = record.standing.applied !== null;
  }

  private adopt(snapshot: Snapshot): Channel {
    const channel = this.find(snapshot) ?? new Channel(this.sockets.io.sockets, snapshot);
    this.open.set(channel.room, channel);
    if (!isSameSnapshot(channel.snapshot, snapshot)) channel.publish(snapshot);
    return channel;
  }

  private async reconcile(): Promise<void> {
    if (this.open.size === 0) return;
    const stale = (await this.catalog.everyHead()).filter((head) => {
      const held = this.find(head)?.snapshot;
      return (
        held !== undefined &&
        (held.epoch !== head.epoch || held.revision !== head.revision || !isDatedAt(held, head.changedAt))
      );
    });
    await Promise.all(stale.map((head) => this.refresh(head)));
  }
}
