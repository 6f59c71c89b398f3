import { instancesApi, LINK_EVENTS, rulesApi, settingsApi, switchesApi } from '@spillway/contract';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { lacksPostgres, sql } from '../support/postgres.js';
import { connectRaw, statusOn } from '../support/raw-instance.js';
import { startServer, type TestServer } from '../support/server.js';

const env = 'production';
const reason = 'test';
let server: TestServer;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

const join = async (service, instance = 'one', answer = statusOn, standing = { applied: null }) =>
  connectRaw(server.url, { token: await server.sdkToken(service), instance, standing }, answer);
const instancesOf = async (service) => (await server.call(instancesApi.list, { env, service })).instances;
const deliveryOf = (service, revision, waitMs = 30_000) =>
  server.call(instancesApi.delivery, { env, service, query: { revision, waitMs } });

it('counts a change as applied only once each instance has acknowledged it, and names the rest', async () => {
  await join('proof', 'quick');
  const silent = await join('proof', 'silent', (snapshot) =>
    snapshot.revision === 0 ? statusOn(snapshot) : undefined,
  );
  const { revision } = await server.putRule('proof', 'points', {});
  await expect
    .poll(() => deliveryOf('proof', revision, 0))
    .toMatchObject({ applied: 1, total: 2, stragglers: [{ id: 'silent', refusal: null }] });

  await expect.poll(() => silent.snapshots.length).toBe(2);
  silent.socket.emit(LINK_EVENTS.ack, statusOn(silent.snapshots[1]));
  expect(await deliveryOf('proof', revision)).toMatchObject({ applied: 2, total: 2, elapsedMs: expect.any(Number) });

  silent.socket.close();
  await expect
    .poll(() => instancesOf('proof'))
    .toMatchObject([
      { id: 'quick', revision, connected: true, status: 'applied', source: 'server' },
      { id: 'silent', revision, connected: false },
    ]);
});

it('queues nothing behind a slow instance, and sends it the newest when it answers', async () => {
  const slow = await join('slow', 'one', () => undefined);
  for (let n = 0; n < 5; n++) await server.putRule('slow', `k${n}`, {});
  await expect.poll(async () => (await join('slow', 'other')).snapshots[0].revision).toBe(5);
  slow.socket.emit(LINK_EVENTS.ack, statusOn(slow.snapshots[0]));
  await expect.poll(() => slow.snapshots.map(({ revision }) => revision)).toEqual([0, 5]);
});

it('ends on the newest revision for instances that connect in the middle of changes', async () => {
  const token = await server.sdkToken('midway');
  const joining = [];
  for (let n = 0; n < 15; n++) {
    joining.push(connectRaw(server.url, { token, instance: `i${n}` }));
    await server.putRule('midway', `k${n}`, {});
  }
  const instances = await Promise.all(joining);
  await expect.poll(() => instances.map(({ snapshots }) => snapshots.at(-1).revision)).toEqual(Array(15).fill(15));
});

it('sends the snapshot again when a heartbeat shows an older one', async () => {
  const { socket, snapshots } = await join('beat');
  await deliveryOf('beat', (await server.putRule('beat', 'k', {})).revision);
  socket.emit(LINK_EVENTS.heartbeat, statusOn(snapshots[0]));
  await expect.poll(() => snapshots.map(({ revision }) => revision)).toEqual([0, 1, 1]);
});

it('shows a refusal with its reason', async () => {
  await join('picky', 'old', ({ epoch, revision, hash }) => ({
    applied: null,
    refused: { epoch, revision, hash, reason: 'too new' },
  }));
  const { revision } = await server.putRule('picky', 'k', {});
  expect(await deliveryOf('picky', revision)).toMatchObject({
    applied: 0,
    stragglers: [{ id: 'old', refusal: 'too new' }],
  });
  expect(await instancesOf('picky')).toMatchObject([
    { status: 'refused', source: 'defaults', refusal: { reason: 'too new' } },
  ]);
});

it('never counts an instance from a lost history as having applied a change', async () => {
  const { epoch } = (await join('lost', 'fresh')).snapshots[0];
  const standing = { applied: { epoch, revision: 99, hash: 'lost' } };
  // It is sent no snapshot, so there is none to wait for.
  void join('lost', 'ahead', () => standing, standing);
  const { revision } = await server.putRule('lost', 'k', {});
  await expect
    .poll(() => deliveryOf('lost', revision, 0))
    .toMatchObject({ applied: 1, stragglers: [{ id: 'ahead', refusal: expect.stringContaining('new-epoch') }] });
  expect((await instancesOf('lost'))[0]).toMatchObject({ id: 'ahead', status: 'ahead' });
});

it('sends an empty snapshot when the last rule is deleted', async () => {
  await server.putRule('emptied', 'k', {});
  const { snapshots } = await join('emptied');
  await server.call(rulesApi.remove, { env, service: 'emptied', key: 'k', body: { expectedVersion: 1, reason } });
  await expect.poll(() => snapshots.map(({ keys }) => keys.length)).toEqual([1, 0]);
});

it("changes only the changed key's stamp", async () => {
  await server.putRule('stamps', 'a', {});
  await server.putRule('stamps', 'b', {});
  const { snapshots } = await join('stamps');
  await server.call(switchesApi.degrade, { env, service: 'stamps', key: 'b', body: { percent: 50, reason } });
  await expect.poll(() => snapshots.length).toBe(2);
  const [before, after] = snapshots.map(({ keys }) => keys);
  expect(after[0]).toEqual(before[0]);
  expect(after[1]).toMatchObject({ percent: 50, stamp: expect.not.stringContaining(before[1].stamp) });
});

it("delivers shared settings to every service, under each one's own", async () => {
  const [plain, own] = [await join('plain'), await join('own')];
  const body = (value) => ({ value, expectedVersion: 0, reason });
  await server.call(settingsApi.put, { env, service: 'own', key: 'pageSize', body: body(50) });
  await server.call(settingsApi.putShared, { env, key: 'pageSize', body: body(20) });
  await expect.poll(() => plain.snapshots.at(-1).settings).toEqual([{ key: 'pageSize', value: 20 }]);
  await expect
    .poll(() => own.snapshots.at(-1))
    .toMatchObject({ revision: 2, settings: [{ key: 'pageSize', value: 50 }] });
});

it('offers keys that the code uses, points at a typo, and lets such a key be killed at once', async () => {
  await server.putRule('typos', 'recommendations', {});
  const { socket } = await join('typos');
  socket.emit(LINK_EVENTS.report, {
    keys: ['recomendations', 'recommendations', 'search', 'bad\n'].map((key) => ({ key, ok: 1 })),
  });
  await expect
    .poll(async () => (await server.call(rulesApi.list, { env, service: 'typos' })).unruled)
    .toMatchObject([{ key: 'recomendations', similarTo: 'recommendations' }, { key: 'search' }]);

  const degrade = (key) => server.call(switchesApi.degrade, { env, service: 'typos', key, body: { reason } });
  expect((await degrade('search')).state.percent).toBe(100);
  await expect(degrade('serch')).rejects.toThrow(
    'There is no rule for typos/serch in production. Did you mean search?',
  );
});

it('asks a live instance to explain a call', async () => {
  const explain = () =>
    server.call(instancesApi.explain, { env, service: 'why', key: 'k', body: { attributes: { userId: '7' } } });
  await server.putRule('why', 'k', {});
  await expect(explain()).rejects.toThrow('No instance of why is connected');
  (await join('why')).socket.on(LINK_EVENTS.explain, (request, answer) => answer({ asked: request }));
  expect(await explain()).toEqual({
    instance: 'one',
    explanation: { asked: { key: 'k', attributes: { userId: '7' } } },
  });
});

it('serves the snapshot over plain HTTP with an ETag', async () => {
  const authorization = `Bearer ${await server.sdkToken('polled')}`;
  const first = await server.request('GET', '/api/v1/snapshot', undefined, { authorization });
  const again = () =>
    server.request('GET', '/api/v1/snapshot', undefined, { authorization, 'if-none-match': first.headers.get('etag') });
  expect((await again()).status).toBe(304);
  await server.putRule('polled', 'k', {});
  await expect.poll(again).toMatchObject({ status: 200, body: { revision: 1, keys: [{ key: 'k' }] } });
});

it('refuses a poll from an instance that holds a revision of another history', async () => {
  const authorization = `Bearer ${await server.sdkToken('forked')}`;
  const poll = (query = '') => server.request('GET', `/api/v1/snapshot${query}`, undefined, { authorization });
  await server.putRule('forked', 'a', {});
  const { epoch, hash } = (await poll()).body;
  await server.putRule('forked', 'b', {});
  expect((await poll(`?holding=${epoch}-1-${hash}`)).status).toBe(200);
  expect((await poll(`?holding=${epoch}-1-other`)).body).toMatchObject({
    status: 409,
    detail: expect.stringContaining('new-epoch'),
  });
});

describe.skipIf(lacksPostgres())('when reading fails', () => {
  it('sends nothing rather than an empty snapshot, and catches up afterwards', async () => {
    await server.putRule('unread', 'k', {});
    const { snapshots } = await join('unread');
    const url = server.variables.DATABASE_URL;
    await sql(url, `ALTER TABLE documents RENAME TO away; UPDATE services SET revision = 2 WHERE name = 'unread'`);
    await server.process.waitFor(/"work":"reconcile snapshots".*background work failed/);
    await sql(url, 'ALTER TABLE away RENAME TO documents');
    await expect
      .poll(() => snapshots.map(({ revision, keys }) => [revision, keys.length]))
      .toEqual([
        [1, 1],
        [2, 1],
      ]);
  });
});
