import { Injectable, type BeforeApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import pg from 'pg';
import { DataSource } from 'typeorm';
import { clientConfigOf } from '../database/postgres-driver.js';
import { Ticker } from '../ticker.js';
import { ThisNode } from './node.js';
import { joiner, toPieces } from './pieces.js';

const CHANNEL = 'spillway';
const CHECK_EVERY_MS = 2000;

interface Envelope {
  from: string;
  topic: string;
  message: unknown;
}

export interface BusTopic<Message> {
  /** Reaches this node at once and the others soon. Every node hears it, so send names rather than contents. */
  publish(message: Message): void;
  /** Like `publish`, for the other nodes only. It resolves once the database has the message. */
  tellOthers(message: Message): Promise<void>;
  subscribe(listener: (message: Message) => Promise<void> | void): void;
}

/** Hints between nodes, over LISTEN/NOTIFY. Any of them may be lost, so whoever listens must also poll. */
@Injectable()
export class Bus implements OnModuleInit, BeforeApplicationShutdown {
  private readonly listeners = new Map<string, ((message: never) => Promise<void> | void)[]>();
  private connection: pg.Client | undefined;

  constructor(
    private readonly database: DataSource,
    private readonly node: ThisNode,
    private readonly ticker: Ticker,
  ) {}

  topic<Message>(topic: string): BusTopic<Message> {
    const tellOthers = async (message: Message): Promise<void> => {
      if (this.node.isAlone) return;
      const pieces = toPieces(JSON.stringify({ from: this.node.id, topic, message } satisfies Envelope));
      await this.database.query('SELECT pg_notify($1, piece) FROM unnest($2::text[]) AS piece', [CHANNEL, pieces]);
    };
    return {
      publish: (message) => {
        this.deliver(topic, message);
        void this.ticker.once('notify other nodes', () => tellOthers(message));
      },
      tellOthers,
      subscribe: (listener) => void this.listeners.set(topic, [...(this.listeners.get(topic) ?? []), listener]),
    };
  }

  async onModuleInit(): Promise<void> {
    if (this.node.isAlone) return;
    await this.ticker.once('listen to other nodes', () => this.keepListening());
    this.ticker.every('listen to other nodes', CHECK_EVERY_MS, () => this.keepListening());
  }

  beforeApplicationShutdown(): void {
    this.hangUp();
  }

  private deliver(topic: string, message: unknown): void {
    for (const listener of this.listeners.get(topic) ?? []) {
      void this.ticker.once(`handle ${topic}`, () => listener(message as never));
    }
  }

  /** Saying LISTEN again is harmless, and finds a connection that has died silently. */
  private async keepListening(): Promise<void> {
    try {
      await (this.connection ?? (await this.connect())).query(`LISTEN ${CHANNEL}`);
    } catch (error) {
      this.hangUp();
      throw error;
    }
  }

  private async connect(): Promise<pg.Client> {
    const connection = new pg.Client({
      ...clientConfigOf(this.database),
      application_name: 'spillway-listen',
      connectionTimeoutMillis: CHECK_EVERY_MS,
      query_timeout: CHECK_EVERY_MS,
    });
    this.connection = connection;
    // The next check fails and says why.
    connection.on('error', () => undefined);
    const join = joiner();
    connection.on('notification', ({ payload = '' }) => {
      const json = join(payload);
      if (json === undefined) return;
      void this.ticker.once('read a notification', () => {
        const { from, topic, message } = JSON.parse(json) as Envelope;
        if (from !== this.node.id) this.deliver(topic, message);
      });
    });
    await connection.connect();
    return connection;
  }

  private hangUp(): void {
    this.connection?.connection.stream.destroy();
    this.connection = undefined;
  }
}
