import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { DataSource, type EntityManager } from 'typeorm';
import { unlessRetried, type Retriable } from '../changes/idempotency.js';
import { Live } from '../live/live.js';
import { Roster } from './credentials/roster.js';

export async function restamp(manager: EntityManager): Promise<void> {
  await manager.query('UPDATE access_stamp SET stamp = $1', [randomUUID()]);
}

/** Changes to people, sessions and tokens run one at a time. Each writes a new stamp, so that every node notices it. */
@Injectable()
export class AccessWriter {
  constructor(
    private readonly database: DataSource,
    private readonly live: Live,
    private readonly roster: Roster,
  ) {}

  async commit<Result>(topic: 'person' | 'token', work: (manager: EntityManager) => Promise<Result>): Promise<Result> {
    const result = await this.database.transaction(async (manager) => {
      await restamp(manager);
      return work(manager);
    });
    await this.roster.announceChange();
    this.live.notify({ topic, env: null, service: null });
    return result;
  }

  /** For an API call, whose retry must change nothing and get the same answer. */
  commitOnce<Result>(
    topic: 'person' | 'token',
    call: Retriable,
    work: (manager: EntityManager) => Promise<Result>,
  ): Promise<Result> {
    return this.commit(topic, (manager) => unlessRetried(manager, call, () => work(manager)));
  }
}
