// Today's workers on the table of deferred work as 0.1.0 left it, whose rows name no owner.
import { readFileSync } from 'node:fs';
import { Spillway } from '@spillway/sdk';
import { describe, expect, it } from 'vitest';
import { startWorker } from '../support/deferred.js';
import { createDatabase, lacksPostgres, sql } from '../support/postgres.js';
import { unpack } from './archive.js';

const release = unpack('0.1.0');
const named = (service: string) => new Spillway({ service });

async function storedTable(): Promise<string> {
  const url = await createDatabase();
  await sql(url, readFileSync(release.path('deferredDump'), 'utf8'));
  return url;
}

describe.skipIf(lacksPostgres())('the deferred work of 0.1.0', () => {
  it('is counted, and left as it is, by a worker that does not claim it', async () => {
    const url = await storedTable();
    const rows = () => sql(url, 'SELECT * FROM spillway_deferred ORDER BY id');
    const before = await rows();
    const { work, defer, replayed, logger } = await startWorker(named('payment'), url);
    for (const id of ['dead', 'waiting']) await defer(id);
    await expect.poll(() => work.backlog()).toMatchObject({ waiting: 0, dead: 0, unclaimed: 4 });
    expect([replayed(), await work.retryDead()]).toEqual([['dead', 'waiting'], 0]);
    expect(await rows()).toEqual(before);
    await expect.poll(() => logger.warn.mock.calls).toEqual([[expect.stringContaining('given the claim option')]]);
  });

  it('is replayed whole by the service that claims it', async () => {
    const claim = ({ attributes }) => attributes.userId === '7';
    const { work, replay, replayed } = await startWorker(named('shop'), await storedTable(), { claim });
    await expect
      .poll(() => work.backlog())
      .toMatchObject({ waiting: 0, unclaimed: 0, deadLetters: [{ id: 'dead', attempts: 1, error: 'dead' }] });
    expect(Object.fromEntries(replay.mock.calls.map(([payload, { attempt }]) => [payload.note, attempt]))).toEqual({
      'failed 积分': 2,
      'held 积分': 2,
      'waiting 积分': 1,
    });
    expect(await work.retryDead()).toBe(1);
    await expect.poll(replayed).toEqual(['dead', 'failed', 'held', 'waiting']);
  });

  it("shares the table with that release's workers during a deploy", async () => {
    const url = await createDatabase();
    const [{ Spillway: OldSpillway }, { DeferredWork: OldWork }] = ['index', 'deferred'].map(release.load);
    const old = await startWorker(new OldSpillway(), url, { concurrency: 2 }, OldWork);
    const next = await startWorker(named('shop'), url, { claim: () => true });
    await next.work.stop();
    let finish;
    old.replay.mockReturnValue(new Promise((resolve) => (finish = resolve)));
    await next.defer('new');
    for (const id of ['held 1', 'held 2', 'left']) await old.defer(id);
    await expect.poll(old.replayed).toEqual(['held 1', 'held 2']);

    await next.work.start();
    await expect.poll(next.replayed).toEqual(['left', 'new']);
    expect(await next.work.backlog()).toMatchObject({ unclaimed: 2 });
    finish();
    await expect.poll(() => sql(url, 'SELECT id FROM spillway_deferred')).toEqual([]);
    expect([old.replayed(), next.replayed()].flat()).toEqual(['held 1', 'held 2', 'left', 'new']);
  });
});
