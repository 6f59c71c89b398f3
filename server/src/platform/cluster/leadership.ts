import { Injectable, type BeforeApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { DataSource, type EntityManager } from 'typeorm';
import { log } from '../log.js';
import { Ticker } from '../ticker.js';
import { ThisNode } from './node.js';

const RENEW_EVERY_MS = 1000;
const LEASE = '5 seconds';

/** Run inside a write's transaction, it throws unless this node still leads in the term in which it decided. */
export type Fence = (manager: EntityManager) => Promise<void>;

/** One node at a time runs the automation. The lease is timed by the database's clock, never by a node's. */
@Injectable()
export class Leadership implements OnModuleInit, BeforeApplicationShutdown {
  private term: number | undefined;

  constructor(
    private readonly database: DataSource,
    private readonly node: ThisNode,
    private readonly ticker: Ticker,
  ) {}

  get isLeader(): boolean {
    return this.node.isAlone || this.term !== undefined;
  }

  /** Like `Ticker.every`, on the leader only. Pass `fence` to each write that the work makes. */
  every(name: string, pauseMs: number, work: (fence: Fence) => Promise<void>): void {
    this.ticker.every(name, pauseMs, async () => {
      if (this.isLeader) await work(this.fenceFor(this.term));
    });
  }

  async onModuleInit(): Promise<void> {
    if (this.node.isAlone) return;
    await this.campaign();
    this.ticker.every('hold the lead', RENEW_EVERY_MS, () => this.campaign());
  }

  /** Hands over at once, rather than when the lease runs out. */
  async beforeApplicationShutdown(): Promise<void> {
    if (this.term === undefined) return;
    await this.database
      .query(`UPDATE leader SET expires_at = '-infinity' WHERE node = $1`, [this.node.id])
      .catch((error: unknown) => log.warn({ err: error }, 'could not hand over the lead'));
  }

  /** A lease that ends too far ahead was taken before that clock stepped back, and is void. */
  private async campaign(): Promise<void> {
    const [[won]] = await this.database.query<[{ term: number }[]]>(
      `UPDATE leader
       SET term = term + CASE WHEN node = $1 THEN 0 ELSE 1 END, node = $1, expires_at = clock_timestamp() + $2::interval
       WHERE node = $1 OR expires_at NOT BETWEEN clock_timestamp() AND clock_timestamp() + 2 * $2::interval
       RETURNING term`,
      [this.node.id, LEASE],
    );
    if (won?.term !== this.term) log.info({ term: won?.term }, won ? 'this node leads' : 'this node no longer leads');
    this.term = won?.term;
  }

  private fenceFor(term: number | undefined): Fence {
    return async (manager) => {
      if (this.node.isAlone) return;
      // The share lock keeps any successor waiting until this transaction has ended.
      const held = await manager.query<unknown[]>('SELECT FROM leader WHERE node = $1 AND term = $2 FOR SHARE', [
        this.node.id,
        term,
      ]);
      if (held.length === 0) throw new Error('This node no longer leads, so its write is refused');
    };
  }
}
