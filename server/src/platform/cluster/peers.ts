import { Injectable, type BeforeApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { serviceId, type ServiceRef } from '../actor.js';
import { log } from '../log.js';
import { Ticker } from '../ticker.js';
import { Bus, type BusTopic } from './bus.js';
import { ThisNode } from './node.js';
import { changedParts, partsOfList, topicsOfList, type Parts } from './parts.js';

const CHECK_IN_EVERY_MS = 1000;
const SHARE_EVERY_MS = 100;
const GONE_AFTER = '5 seconds';
/** JSON is never empty, so a part recorded with this value is always written or deleted. */
const UNKNOWN = '';

/** Something that each node knows only about its own instances, and that any node must be able to show whole. */
export interface SharedView<Value> {
  /** Says that this node's value for a service has changed. It is read and stored soon, if there are other nodes. */
  touch(service: ServiceRef): void;
  /** The other live nodes' values, for one service or a whole environment. Add this node's own from memory. */
  fromPeers(env: string, service?: string): Promise<{ service: string; value: Value }[]>;
}

interface Entry extends ServiceRef {
  read: () => Parts;
  /** What the database holds. */
  stored: Parts;
}

/** Knows which other nodes are alive, and exchanges views with them through the database. */
@Injectable()
export class Peers implements OnModuleInit, BeforeApplicationShutdown {
  private others: string[] = [];
  private readonly entries = new Map<string, Entry>();
  private readonly unshared = new Set<Entry>();
  private readonly leaving = new Set<string>();
  private readonly arrivals: BusTopic<string>;
  private readonly departures: BusTopic<string>;

  constructor(
    private readonly database: DataSource,
    private readonly node: ThisNode,
    private readonly ticker: Ticker,
    bus: Bus,
  ) {
    this.arrivals = bus.topic('node-arrived');
    this.departures = bus.topic('node-leaving');
  }

  get count(): number {
    return this.others.length;
  }

  /** The other live nodes. */
  get ids(): readonly string[] {
    return this.others;
  }

  /** The live nodes that are not shutting down, this one included. */
  get staying(): string[] {
    return [this.node.id, ...this.others].filter((id) => !this.leaving.has(id));
  }

  announceLeaving(): void {
    this.departures.publish(this.node.id);
  }

  view<Value>(topic: string, readOwn: (service: ServiceRef) => Value): SharedView<Value> {
    return this.viewOf(topic, [topic], (service) => new Map([[topic, JSON.stringify(readOwn(service))]]));
  }

  /** For a list that may be long. Each peer's comes back as several shorter ones. */
  list<Item extends { id: string }>(topic: string, readOwn: (service: ServiceRef) => Item[]): SharedView<Item[]> {
    return this.viewOf(topic, topicsOfList(topic), (service) => partsOfList(topic, readOwn(service)));
  }

  async onModuleInit(): Promise<void> {
    if (this.node.isAlone) return;
    await this.checkIn();
    this.arrivals.subscribe((id) => (id === this.node.id ? undefined : this.checkIn()));
    this.departures.subscribe((id) => void this.leaving.add(id));
    this.arrivals.publish(this.node.id);
    this.ticker.every('check in', CHECK_IN_EVERY_MS, () => this.checkIn());
    this.ticker.every('share views', SHARE_EVERY_MS, () => this.share());
  }

  async beforeApplicationShutdown(): Promise<void> {
    if (this.node.isAlone) return;
    await this.database
      .query('DELETE FROM nodes WHERE id = $1', [this.node.id])
      .catch((error: unknown) => log.warn({ err: error }, 'could not check out'));
  }

  private async checkIn(): Promise<void> {
    const [me] = await this.database.query<{ isNew: boolean; others: string[] }[]>(
      `WITH gone AS (DELETE FROM nodes WHERE id <> $1 AND seen_at < now() - interval '1 hour')
       INSERT INTO nodes (id, seen_at) VALUES ($1, now()) ON CONFLICT (id) DO UPDATE SET seen_at = now()
       RETURNING xmax = 0 AS "isNew",
         ARRAY(SELECT id FROM nodes WHERE id <> $1 AND seen_at BETWEEN now() - $2::interval AND now() + $2::interval) AS others`,
      [this.node.id, GONE_AFTER],
    );
    this.others = me?.others ?? [];
    // If this node was away for long, its row was deleted, and its views with it.
    if (me?.isNew) this.shareAgain(this.entries.values());
  }

  private viewOf<Value>(topic: string, topics: string[], readOwn: (service: ServiceRef) => Parts): SharedView<Value> {
    return {
      touch: ({ env, service }) => {
        if (this.node.isAlone) return;
        const id = `${topic}/${serviceId({ env, service })}`;
        const entry = this.entries.get(id) ?? {
          env,
          service,
          read: () => readOwn({ env, service }),
          stored: new Map(),
        };
        this.entries.set(id, entry);
        this.unshared.add(entry);
      },
      fromPeers: async (env, service) => {
        if (this.others.length === 0) return [];
        return this.database.query(
          `SELECT service, value FROM node_views
           WHERE topic = ANY ($1) AND env = $2 AND ($3::text IS NULL OR service = $3) AND node = ANY ($4)`,
          [topics, env, service ?? null, this.others],
        );
      },
    };
  }

  /** For when this node does not know which of its views the database has. */
  private shareAgain(entries: Iterable<Entry>): void {
    for (const entry of entries) {
      for (const topic of entry.stored.keys()) entry.stored.set(topic, UNKNOWN);
      this.unshared.add(entry);
    }
  }

  private async share(): Promise<void> {
    if (this.others.length === 0 || this.unshared.size === 0) return;
    const batch = [...this.unshared];
    this.unshared.clear();
    const rows = batch.flatMap((entry) => {
      const { stored } = entry;
      entry.stored = entry.read();
      return changedParts(stored, entry.stored).map(([topic, json]) => ({ ...entry, topic, json }));
    });
    if (rows.length === 0) return;
    try {
      await this.database.query(
        `WITH given (topic, env, service, value) AS (SELECT * FROM unnest($2::text[], $3::text[], $4::text[], $5::json[])),
         emptied AS (
           DELETE FROM node_views
           WHERE node = $1 AND (topic, env, service) IN (SELECT topic, env, service FROM given WHERE value IS NULL)
         )
         INSERT INTO node_views (node, topic, env, service, value) SELECT $1, * FROM given WHERE value IS NOT NULL
         ON CONFLICT (topic, env, service, node) DO UPDATE SET value = excluded.value`,
        [this.node.id, ...(['topic', 'env', 'service', 'json'] as const).map((name) => rows.map((row) => row[name]))],
      );
    } catch (error) {
      for (const { stored, topic } of rows) stored.set(topic, UNKNOWN);
      this.shareAgain(batch);
      throw error;
    }
  }
}
