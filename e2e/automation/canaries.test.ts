import { alertsApi, auditApi, canariesApi, rulesApi, settingsApi, switchesApi } from '@spillway/contract';
import { Spillway } from '@spillway/sdk';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { connectRaw } from '../support/raw-instance.js';
import { startServer, type TestServer } from '../support/server.js';

const env = 'production';
const reason = 'test';
let server: TestServer;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

/** Instances under steady traffic. Gives them, and the ones that have ever refused a call. */
async function busyFleet(service, size) {
  const token = await server.sdkToken(service);
  const fleet = Array.from(
    { length: size },
    (_, n) => new Spillway({ url: server.url, token, service, instance: `i${n}`, cacheDir: false }),
  );
  await expect.poll(() => fleet.every((each) => each.status().source === 'server')).toBe(true);
  const refusing = new Set();
  const traffic = setInterval(() => {
    for (const each of fleet) void each.run('api', () => 'ok', { fallback: () => refusing.add(each) });
  }, 20);
  onTestFinished(async () => {
    clearInterval(traffic);
    await Promise.all(fleet.map((each) => each.close()));
  });
  return { fleet, refusing };
}

const actionsOn = async (service) =>
  (await server.call(auditApi.list, { env, query: { service } })).items.map(({ action }) => action).reverse();

it('exposes two of ten instances to a bad limit, and rolls it back even while paused', async () => {
  const at = { env, service: 'bad', key: 'api' };
  await server.putRule('bad', 'api', {});
  const { fleet, refusing } = await busyFleet('bad', 10);
  await server.call(canariesApi.startRule, {
    ...at,
    body: { rule: { limits: [{ rate: '1/s' }] }, expectedVersion: 1, reason },
  });
  await server.call(canariesApi.steerRule, { ...at, body: { command: 'pause', reason } });

  await expect.poll(() => actionsOn('bad')).toEqual(['rule.create', 'canary.start', 'canary.pause', 'canary.rollback']);
  expect(refusing.size).toBe(2);
  expect(await server.call(rulesApi.get, at)).toMatchObject({ rule: {}, version: 1 });
  await expect.poll(() => fleet.every((each) => [1, 2, 3].every(() => each.tryAcquire('api').allowed))).toBe(true);
  expect((await server.call(alertsApi.list, { env })).items).toMatchObject([
    {
      type: 'rollback',
      message: expect.stringMatching(/% of calls were refused with the change, against 0% without it/),
    },
  ]);
});

it('takes a good change through its steps to everyone', async () => {
  const at = { env, service: 'good', key: 'api' };
  await server.putRule('good', 'api', {});
  await busyFleet('good', 5);
  await server.call(canariesApi.startRule, {
    ...at,
    body: { rule: { timeout: '5s' }, stepEvery: '500ms', expectedVersion: 1, reason },
  });
  await expect.poll(() => server.call(rulesApi.get, at)).toMatchObject({ rule: { timeout: '5s' }, version: 2 });
  expect(await actionsOn('good')).toEqual(['rule.create', 'canary.start', 'canary.step', 'canary.promote']);
});

it('rolls a setting out by hand to 1, then 3 of 5 instances, and gives way to an ordinary edit', async () => {
  const at = { env, service: 'paged', key: 'pageSize' };
  await server.call(settingsApi.put, {
    ...at,
    body: { value: 20, schema: { type: 'integer' }, expectedVersion: 0, reason },
  });
  const { fleet } = await busyFleet('paged', 5);
  const values = () => fleet.map((each) => each.setting('pageSize', 0));
  const start = (value) =>
    server.call(canariesApi.startSetting, { ...at, body: { value, stepEvery: '1h', expectedVersion: 1, reason } });

  await expect(start('many')).rejects.toThrow('must be integer');
  await start(50);
  await expect.poll(values).toEqual([50, 20, 20, 20, 20]);
  await server.call(canariesApi.steerSetting, { ...at, body: { command: 'advance', reason } });
  await expect.poll(values).toEqual([50, 50, 50, 20, 20]);
  expect((await server.call(canariesApi.list, { env, query: { service: 'paged' } })).items).toMatchObject([
    { of: 'setting', step: 1 },
  ]);

  await server.call(settingsApi.put, { ...at, body: { value: 30, expectedVersion: 1, reason } });
  await expect.poll(values).toEqual([30, 30, 30, 30, 30]);
  await expect
    .poll(async () => (await server.call(canariesApi.list, { env, query: { service: 'paged' } })).items)
    .toEqual([]);
});

it.each([
  ['degrade', { degrade: { mode: 'shadow' } }, {}],
  ['forceBreaker', {}, { force: 'open' }],
])('gives way to a %s that the changed rule would ignore', async (action, rule, body) => {
  const at = { env, service: action, key: 'api' };
  await server.putRule(action, 'api', { breaker: {} });
  const { snapshots } = await connectRaw(server.url, { token: await server.sdkToken(action) });
  await server.call(canariesApi.startRule, { ...at, body: { rule, stepEvery: '1h', expectedVersion: 1, reason } });
  await expect.poll(() => snapshots.at(-1).keys[0].canary).toBeDefined();

  const { revision } = await server.call(switchesApi[action], { ...at, body: { ...body, reason } });
  await expect.poll(() => actionsOn(action)).toContain('canary.rollback');
  await expect.poll(() => snapshots.at(-1).revision).toBeGreaterThan(revision);
  expect(snapshots.filter((snapshot) => snapshot.revision >= revision && snapshot.keys[0].canary)).toEqual([]);
});
