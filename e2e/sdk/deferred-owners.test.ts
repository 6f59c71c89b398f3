// Services that share a database and a key's name.
import { deferredApi, switchesApi } from '@spillway/contract';
import { Spillway } from '@spillway/sdk';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { layCable } from '../support/cable.js';
import { startWorker } from '../support/deferred.js';
import { createDatabase, lacksPostgres, sql } from '../support/postgres.js';
import { startInstances } from '../support/sdk-instances.js';
import { startServer, type TestServer } from '../support/server.js';

const env = 'production';
const body = { reason: 'test' };

describe.skipIf(lacksPostgres())('deferred work', () => {
  let server: TestServer;
  beforeAll(async () => void (server = await startServer()));
  afterAll(() => server.stop());

  async function instanceOf(service: string, url = server.url) {
    const token = await server.sdkToken(service);
    const [spillway] = await startInstances(1, () => ({ url, token, readyTimeoutMs: url === server.url ? 60_000 : 0 }));
    return spillway;
  }

  async function degrade(service: string) {
    await server.putRule(service, 'points', {});
    await server.call(switchesApi.degrade, { env, service, key: 'points', body });
    return () => server.call(switchesApi.restore, { env, service, key: 'points', body });
  }

  it('stays with the service and environment that deferred it, even under the same id', async () => {
    const url = await createDatabase();
    const restore = await degrade('checkout');
    const checkout = await startWorker(await instanceOf('checkout'), url);
    for (const id of ['a', 'b']) await checkout.defer(id, 'checkout');

    for (const other of [await instanceOf('payment'), new Spillway({ env: 'staging', service: 'checkout' })]) {
      const { defer, replay, work } = await startWorker(other, url);
      await defer('b', 'other');
      await expect.poll(() => work.backlog()).toMatchObject({ waiting: 0, unclaimed: 0 });
      expect(replay.mock.calls).toMatchObject([['other', { idempotencyKey: 'b' }]]);
    }
    expect(await checkout.work.backlog()).toMatchObject({ waiting: 2 });

    await restore();
    await expect.poll(() => checkout.replay.mock.calls.map(([payload]) => payload)).toEqual(['checkout', 'checkout']);
  });

  it('is kept apart before a service has learnt its name, and joins its other work after', async () => {
    const url = await createDatabase();
    const cable = await layCable(server.url);
    cable.set('cut');
    const restore = await degrade('early');
    const spillway = await instanceOf('early', cable.url);
    const early = await startWorker(spillway, url);
    await early.work.stop();
    await early.defer('early');

    const stranger = await startWorker(await instanceOf('stranger', cable.url), url);
    await stranger.defer('stranger');
    await expect.poll(() => stranger.work.backlog()).toMatchObject({ waiting: 0, unclaimed: 1 });
    expect(stranger.replayed()).toEqual(['stranger']);

    cable.set('whole');
    await expect.poll(() => spillway.status().source).toBe('server');
    await early.work.start();
    await expect.poll(() => early.work.backlog()).toMatchObject({ waiting: 1, unclaimed: 0 });
    await early.work.stop();
    const withAnotherToken = await startWorker(await instanceOf('early'), url);
    await restore();
    await expect.poll(withAnotherToken.replayed).toEqual(['early']);
    cable.close();
  });

  it('that has no owner shows on the server, and is claimed past pages of what is not its own', async () => {
    const url = await createDatabase();
    const spillway = await instanceOf('heir');
    const { work } = await startWorker(spillway, url);
    await sql(
      url,
      `INSERT INTO spillway_deferred (key, id, work)
       SELECT 'points', 'a' || n, '{}' FROM generate_series(1, 1000) AS n UNION SELECT 'points', 'z', '{"payload":{"mine":true}}'`,
    );
    await expect
      .poll(async () => (await server.call(deferredApi.list, { env })).items.find(({ service }) => service === 'heir'))
      .toMatchObject({ waiting: 0, unclaimed: 1001 });
    await work.stop();

    const heir = await startWorker(spillway, url, { claim: ({ payload }) => payload.mine });
    await expect.poll(heir.replayed).toEqual(['z']);
    expect(await heir.work.backlog()).toMatchObject({ unclaimed: 1000 });
    expect(heir.logger.warn.mock.calls).toEqual([[expect.stringContaining('because claim threw')]]);
  });
});
