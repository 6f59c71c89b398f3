import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { automation } from '../../platform/actor.js';
import { serverDate } from '../../platform/clock/server-time.js';
import { Leadership } from '../../platform/cluster/leadership.js';
import { Ticker } from '../../platform/ticker.js';
import { edit, kindNamed, type Edit, type Place } from './document.js';
import type { DocumentReader } from './documents.js';
import { forgetOldReceipts } from './idempotency.js';
import { Writer } from './writer.js';

const LOOK_EVERY_MS = 200;
const TIDY_EVERY_MS = 600_000;

async function dueEdits({ manager, env }: DocumentReader, now: number): Promise<Edit[]> {
  const due = await manager.query<(Place & { kind: string; value: unknown })[]>(
    'SELECT service, kind, key, value FROM documents WHERE env = $1 AND due_at <= $2',
    [env, new Date(now)],
  );
  return due.flatMap((document) => {
    const kind = kindNamed(document.kind);
    const next = kind?.whenDue?.(document.value, now);
    return kind && next ? edit(kind, document, next.value, { action: next.action, reason: next.reason }) : [];
  });
}

/**
 * Makes the changes that are due: expiries and rollout steps. Every node does, with no leader to wait for. What is due
 * is read again under the environment's lock, so nothing runs twice, and all of it is stored, so a restart loses none.
 */
@Injectable()
export class Timers implements OnApplicationBootstrap {
  constructor(
    private readonly database: DataSource,
    private readonly leadership: Leadership,
    private readonly ticker: Ticker,
    private readonly writer: Writer,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    // Before the first instance connects, so that none is sent a hold that expired while the server was down.
    await this.ticker.once('run timers', () => this.runDue());
    this.ticker.every('run timers', LOOK_EVERY_MS, () => this.runDue());
    this.leadership.every('forget old receipts', TIDY_EVERY_MS, () => forgetOldReceipts(this.database.manager));
  }

  private async runDue(): Promise<void> {
    const waiting = await this.database.query<{ env: string }[]>(
      'SELECT DISTINCT env FROM documents WHERE due_at <= $1',
      [serverDate()],
    );
    for (const { env } of waiting) {
      await this.writer.commit({ env, actor: automation('timer'), reason: 'Due' }, async (documents, { now }) => ({
        edits: await dueEdits(documents, now),
      }));
    }
  }
}
