import { Injectable, type OnModuleInit } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { DataSource } from 'typeorm';
import type { Actor } from '../../../platform/actor.js';
import { serverDate } from '../../../platform/clock/server-time.js';
import { Ticker } from '../../../platform/ticker.js';

const SAVE_EVERY_MS = 1000;
const PRECISION_MS = 55_000;

/** Records when each token was last used, off the request's path and about once a minute for each. */
@Injectable()
export class TokenUse implements OnModuleInit {
  private readonly lately = new LRUCache<string, true>({ max: 20_000, ttl: PRECISION_MS });
  private readonly unsaved = new Set<string>();

  constructor(
    private readonly database: DataSource,
    private readonly ticker: Ticker,
  ) {}

  onModuleInit(): void {
    this.ticker.every("save tokens' last use", SAVE_EVERY_MS, () => this.save());
  }

  note({ kind, id }: Actor): void {
    if (kind !== 'token' || this.lately.has(id)) return;
    this.lately.set(id, true);
    this.unsaved.add(id);
  }

  private async save(): Promise<void> {
    const ids = [...this.unsaved];
    if (ids.length === 0) return;
    // Waiting for a row that another node is marking could deadlock.
    await this.database.query(
      'UPDATE tokens SET last_used_at = $2 WHERE id IN (SELECT id FROM tokens WHERE id = ANY ($1) FOR NO KEY UPDATE SKIP LOCKED)',
      [ids, serverDate()],
    );
    for (const id of ids) this.unsaved.delete(id);
  }
}
