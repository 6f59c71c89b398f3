import { join } from 'node:path';
import { deferredApi, switchesApi } from '@spillway/contract';
import { Spillway } from '@spillway/sdk';
import { DeferredWork } from '@spillway/sdk/deferred';
import pg from 'pg';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { createDatabase, lacksPostgres } from '../support/postgres.js';
import { start } from '../support/processes.js';
import { startInstances } from '../support/sdk-instances.js';
import { startServer } from '../support/server.js';

async function queueOf(spillway, options) {
  const url = await createDatabase();
  const database = new pg.Pool({ connectionString: url });
  const work = new DeferredWork(spillway, { key: 'points', database, rate: '1000/s', backoff: '1ms', ...options });
  await Promise.all([work.start(), work.start()]);
  onTestFinished(() => work.stop().then(() => database.end()));
  const defer = (id, attributes = {}) => work.defer(database, { id, payload: { points: 120 }, attributes });
  return { url, database, work, defer };
}

const withRule = (points) => new Spillway({ defaults: { rules: { points } } });

describe.skipIf(lacksPostgres())('deferred work', () => {
  it("is stored with the caller's transaction, waits out a degrade, shows on the server, and is replayed once", async () => {
    const server = await startServer();
    onTestFinished(async () => void (await server.stop()));
    const at = { env: 'production', service: 'shop', key: 'points' };
    await server.putRule('shop', 'points', { fallback: { value: 0 } });
    await server.call(switchesApi.degrade, { ...at, body: { percent: 20, reason: 'test' } });
    const token = await server.sdkToken('shop');
    const [spillway] = await startInstances(1, () => ({ url: server.url, token }));
    const replay = vi.fn();
    const { database, work } = await queueOf(spillway, { replay });

    const client = await database.connect();
    for (const [id, ending] of [
      ['kept', 'COMMIT'],
      ['undone', 'ROLLBACK'],
      ['kept', 'COMMIT'],
    ]) {
      await client.query('BEGIN');
      await work.defer(client, { id, payload: { points: 120, note: '\u0000' }, attributes: { userId: 7n } });
      await client.query(ending);
    }
    client.release();
    const shown = async () => (await server.call(deferredApi.list, at)).items;
    await expect.poll(shown).toMatchObject([{ service: 'shop', key: 'points', waiting: 1, stale: false }]);
    expect(replay).not.toHaveBeenCalled();

    await server.call(switchesApi.restore, { ...at, body: { reason: 'test' } });
    await expect.poll(shown).toMatchObject([{ waiting: 0, dead: 0 }]);
    expect(replay.mock.calls).toMatchObject([
      [
        { points: 120, note: '\u0000' },
        { idempotencyKey: 'kept', attempt: 1 },
      ],
    ]);
  });

  it("ends as a dead letter, never as the rule's fallback value, and can be tried again", async () => {
    const replay = vi.fn((_, { idempotencyKey }) =>
      Promise.reject(new Error(idempotencyKey === 'closed' ? 'no such account' : 'down')),
    );
    const spillway = withRule({ fallback: { value: 0 }, retry: { attempts: 3 } });
    const { work, defer } = await queueOf(spillway, {
      replay,
      attempts: 3,
      isFailure: ({ message }) => message === 'down',
    });
    await Promise.all([defer('closed'), defer('unlucky')]);
    await expect
      .poll(() => work.backlog())
      .toMatchObject({
        waiting: 0,
        deadLetters: [
          { id: 'unlucky', attempts: 3, error: 'down' },
          { id: 'closed', attempts: 1, error: 'no such account' },
        ],
      });
    expect(replay).toHaveBeenCalledTimes(4);

    replay.mockImplementation(() => undefined);
    expect(await work.retryDead(['unlucky'])).toBe(1);
    await expect.poll(() => work.backlog()).toMatchObject({ waiting: 0, dead: 1 });
  });

  it('replaces a dead letter that is deferred again, and leaves a waiting item as it is', async () => {
    const replay = vi.fn((payload) => payload === 'wrong' && Promise.reject(new Error('no such account')));
    const spillway = withRule({});
    const { database, work } = await queueOf(spillway, { replay, attempts: 1 });
    await work.defer(database, { id: 'order', payload: 'wrong' });
    await expect.poll(() => work.backlog()).toMatchObject({ dead: 1 });
    await work.stop();
    for (const payload of ['corrected', 'repeated']) await work.defer(database, { id: 'order', payload });
    expect(await work.backlog()).toMatchObject({ waiting: 1, dead: 0 });
    await work.start();
    await expect.poll(() => work.backlog()).toMatchObject({ waiting: 0, dead: 0 });
    expect(replay.mock.calls).toMatchObject([
      ['wrong', { attempt: 1 }],
      ['corrected', { attempt: 1 }],
    ]);
  });

  it("spends no attempt on a guard's refusal, and one user's limit stops nobody else", async () => {
    const replay = vi.fn();
    const spillway = withRule({ limits: [{ rate: '1/h', by: 'userId', shedAt: '100%' }] });
    const { work, defer } = await queueOf(spillway, { replay, attempts: 1 });
    for (const id of ['ann 1', 'ann 2', 'bo 1']) await defer(id, { userId: id.split(' ')[0] });
    await expect
      .poll(() => replay.mock.calls.map(([, { idempotencyKey }]) => idempotencyKey))
      .toEqual(['ann 1', 'bo 1']);
    await expect.poll(() => work.backlog()).toMatchObject({ waiting: 1, dead: 0 });
  });

  it('keeps holding an item whose replay has timed out and still runs, and takes its late success', async () => {
    let finish;
    const replay = vi.fn(() => new Promise((resolve) => (finish = resolve)));
    const { database, work, defer } = await queueOf(withRule({ timeout: '10ms' }), { replay });
    await defer('slow');
    await expect.poll(() => replay.mock.calls[0]?.[1].signal.aborted).toBe(true);
    const heldUntil = async () =>
      (await database.query('SELECT due_at FROM spillway_deferred WHERE holder IS NOT NULL')).rows[0].due_at.getTime();
    const first = await heldUntil();
    await expect.poll(heldUntil).toBeGreaterThan(first);
    finish();
    await expect.poll(() => work.backlog()).toMatchObject({ waiting: 0, dead: 0 });
    expect(replay).toHaveBeenCalledTimes(1);
  });

  it('loses nothing to kill -9, and no two workers hold an item at once', async () => {
    const { url, database, work, defer } = await queueOf(new Spillway(), { replay: () => undefined });
    await work.stop();
    await database.query(
      'CREATE TABLE holds (id serial, item text, began timestamptz DEFAULT clock_timestamp(), ended timestamptz)',
    );
    for (let order = 0; order < 200; order++) await defer(`order-${order}`);
    const worker = (...args) =>
      start(process.execPath, ['--import', 'tsx', join(import.meta.dirname, 'deferred-worker.ts'), url, ...args]);
    const count = async (from) => (await database.query(`SELECT count(*)::integer FROM ${from}`)).rows[0].count;

    const doomed = worker('hang');
    await expect.poll(() => count('holds')).toBe(4);
    const others = [worker(), worker(), worker()];
    await expect.poll(() => work.backlog()).toMatchObject({ waiting: 4 });
    await doomed.stop('SIGKILL');
    await database.query('UPDATE holds SET ended = clock_timestamp(), id = -id WHERE ended IS NULL');
    await expect.poll(() => work.backlog()).toMatchObject({ waiting: 0, dead: 0 });
    await Promise.all(others.map((each) => each.stop()));

    expect(await count('(SELECT item FROM holds WHERE id > 0 GROUP BY item HAVING count(*) = 1) AS once')).toBe(200);
    expect(
      await count(
        'holds a JOIN holds b ON a.item = b.item AND a.id < b.id AND (a.began, a.ended) OVERLAPS (b.began, b.ended)',
      ),
    ).toBe(0);
  });
});

it('names a wrong option', () => {
  const options = { key: 'points', database: { query: vi.fn() }, replay: vi.fn() };
  expect(() => new DeferredWork(new Spillway(), { ...options, rate: 10 })).toThrow(
    'rate: 10 needs a period: write 10/s',
  );
});
