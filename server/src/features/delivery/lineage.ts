import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { compareSnapshots, type Snapshot, type SnapshotName } from '@spillway/contract';
import { LRUCache } from 'lru-cache';
import { DataSource } from 'typeorm';
import { isDatedAt, withContent } from '../../model/service-head.js';
import { serviceId } from '../../platform/actor.js';

const PATIENCE_MS = 2000;

/** Tells whether a snapshot belongs to this database's history, or to one that a restore from a backup has lost. */
@Injectable()
export class Lineage {
  /** A fleet that reconnects asks the same question many times. */
  private readonly answers = new LRUCache<string, Promise<boolean>>({ max: 10_000, ttl: PATIENCE_MS });
  /** Instances that use HTTP ask with every request, and one failed query must not undo an earlier answer. */
  private readonly lastAnswers = new LRUCache<string, boolean>({ max: 10_000 });

  constructor(private readonly database: DataSource) {}

  /** A revision too old to be on record counts as part of the history. */
  async isLost({ env, service, epoch }: Snapshot, held: SnapshotName): Promise<boolean> {
    if (held.epoch !== epoch) return false;
    // A transaction, since a change's push waits for this and must go ahead of reads.
    const [known] = await this.database.transaction((manager) =>
      manager.query<{ isBeyond: boolean; changedAt: Date | null }[]>(
        `SELECT $3::bigint > revision AS "isBeyond",
         (SELECT changed_at FROM revisions WHERE env = $1 AND service = $2 AND revision = $3::bigint) AS "changedAt"
       FROM services WHERE env = $1 AND name = $2`,
        [env, service, held.revision],
      ),
    );
    return known !== undefined && (known.isBeyond || (known.changedAt !== null && !isDatedAt(held, known.changedAt)));
  }

  /** Whether an instance's snapshot `held` is lost. If the database does not answer, it gives the last answer, or false. */
  async hasDiverged(current: Snapshot, held: SnapshotName | null): Promise<boolean> {
    if (held === null) return false;
    if (compareSnapshots(held, current) === 0 && held.hash.startsWith(withContent(current.hash, ''))) return false;
    const question = [serviceId(current), current.epoch, held.epoch, held.revision, held.hash].join('/');
    const answer = this.answers.get(question) ?? this.ask(question, current, held);
    this.answers.set(question, answer, { noUpdateTTL: true });
    return answer;
  }

  private async ask(question: string, current: Snapshot, held: SnapshotName): Promise<boolean> {
    const asked = this.isLost(current, held).then((isLost) => this.lastAnswers.set(question, isLost));
    await Promise.race([asked.catch(() => undefined), sleep(PATIENCE_MS, undefined, { ref: false })]);
    return this.lastAnswers.get(question) ?? false;
  }
}
