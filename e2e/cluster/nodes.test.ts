import { auditApi, canariesApi, instancesApi, plansApi, rulesApi, switchesApi } from '@spillway/contract';
import pg from 'pg';
import { describe, expect, it, onTestFinished } from 'vitest';
import { layCable } from '../support/cable.js';
import { createDatabase, lacksPostgres, sql } from '../support/postgres.js';
import { connectRaw } from '../support/raw-instance.js';
import { startInstances } from '../support/sdk-instances.js';
import { startServer, type TestServer } from '../support/server.js';

const env = 'production';
const service = 'shop';
const reason = 'test';
const at = { env, service, key: 'points' };
const SPILLWAY_ADMIN_TOKEN = 'a'.repeat(32);

async function startNodes(...urls: string[]): Promise<TestServer[]> {
  const nodes = await Promise.all(
    urls.map((DATABASE_URL) => startServer({ variables: { DATABASE_URL, SPILLWAY_ADMIN_TOKEN } })),
  );
  onTestFinished(async () => void (await Promise.all(nodes.map((node) => node.stop('SIGKILL')))));
  return nodes;
}

async function leaderFirst(nodes: TestServer[]): Promise<TestServer[]> {
  const leads = (node) =>
    node.process
      .output()
      .match(/this node (no longer )?leads/g)
      ?.at(-1) === 'this node leads';
  await expect.poll(() => nodes.filter(leads).length).toBe(1);
  return nodes.toSorted((a, b) => Number(leads(b)) - Number(leads(a)));
}

const actionsOn = async (node, query = {}) =>
  (await node.call(auditApi.list, { env, query })).items.map(({ action }) => action).reverse();

describe.skipIf(lacksPostgres())('several nodes on one PostgreSQL', () => {
  it('start together on an empty database, and each shows and reaches the whole fleet', async () => {
    const url = await createDatabase();
    const nodes = await startNodes(url, url, url);
    const token = await nodes[0].sdkToken(service);
    const fleet = await startInstances(3, (n) => ({
      url: nodes[n].url,
      token,
      defaults: { rules: { points: { timeout: `${n + 1}s` } } },
    }));
    await nodes[0].putRule(service, 'points', {});
    const { revision } = await nodes[1].call(switchesApi.degrade, { ...at, body: { reason } });

    for (const node of nodes) {
      await expect
        .poll(() => node.call(instancesApi.delivery, { ...at, query: { revision } }))
        .toMatchObject({ applied: 3, total: 3 });
      await expect.poll(async () => (await node.call(instancesApi.code, at)).versions).toHaveLength(3);
    }
    expect(fleet.map((each) => each.isDegraded('points'))).toEqual([true, true, true]);
    // More than one NOTIFY can carry.
    const body = { instance: 'i2', attributes: { note: '积分'.repeat(20_000) } };
    expect(await nodes[0].call(instancesApi.explain, { ...at, body })).toMatchObject({ instance: 'i2' });
  });

  it('share a departure without rewriting the instances that left before it', async () => {
    const url = await createDatabase();
    const [near, far] = await startNodes(url, url);
    const token = await near.sdkToken(service);
    const visit = async (instance) => (await connectRaw(near.url, { token, instance })).socket.close();
    const departed = async () =>
      (await far.call(instancesApi.list, { env, service })).instances.filter(({ connected }) => !connected).length;
    const rows = async () =>
      (await sql<any>(url, `SELECT topic || xmin AS row FROM node_views WHERE topic LIKE 'instances%'`)).map(
        ({ row }) => row,
      );
    await Promise.all(Array.from({ length: 40 }, (_, n) => visit(`job-${n}`)));
    await expect.poll(departed).toBe(40);
    const before = await rows();
    await visit('one-more');
    await expect.poll(departed).toBe(41);
    expect(before.length).toBeGreaterThan(10);
    expect((await rows()).filter((row) => !before.includes(row))).toHaveLength(1);
  });

  it('converge while every notification is lost, and listen again afterwards', async () => {
    const url = await createDatabase();
    const cable = await layCable(url, (greeting) => greeting.includes('spillway-listen'));
    onTestFinished(cable.close);
    const [writer, deaf] = await startNodes(url, cable.url);
    const { snapshots } = await connectRaw(deaf.url, { token: await writer.sdkToken(service) });

    cable.set('silent');
    const { revision } = await writer.putRule(service, 'points', {});
    await expect.poll(() => snapshots.at(-1).revision).toBe(revision);
    await deaf.process.waitFor(/"work":"listen to other nodes".*background work failed/);
    cable.set('whole');
    await deaf.process.waitFor(/"work":"listen to other nodes".*background work recovered/);
  });

  it('serve the last snapshots and refuse writes clearly while the database is away', async () => {
    const cable = await layCable(await createDatabase());
    onTestFinished(cable.close);
    const [node] = await startNodes(cable.url);
    const token = await node.sdkToken(service);
    await node.putRule(service, 'points', {});
    await node.call(switchesApi.degrade, { ...at, body: { reason } });
    await connectRaw(node.url, { token });

    for (const fault of ['cut', 'silent'] as const) {
      cable.set(fault);
      const restored = node.request('POST', '/api/v1/envs/production/services/shop/rules/points/restore', { reason });
      expect((await connectRaw(node.url, { token })).snapshots[0].keys).toMatchObject([{ percent: 100 }]);
      expect((await node.request('GET', '/readyz')).body).toEqual({ status: 'ok', database: 'down' });
      expect((await restored).body).toMatchObject({
        status: 503,
        detail: expect.stringContaining('database cannot be reached'),
      });
      cable.set('whole');
      await expect.poll(() => node.call(rulesApi.get, at)).toMatchObject({ state: { percent: 100 } });
    }
  });

  it('hand their instances over when they shut down', async () => {
    const url = await createDatabase();
    const [leaving, staying] = await startNodes(url, url);
    const token = await leaving.sdkToken(service);
    const stayingCable = await layCable(staying.url);
    onTestFinished(stayingCable.close);
    stayingCable.set('cut');
    await startInstances(5, () => ({ url: [leaving.url, stayingCable.url], token }));
    const connected = async () =>
      (await staying.call(instancesApi.list, at)).instances.filter((each) => each.connected).length;
    await expect.poll(connected).toBe(5);
    stayingCable.set('whole');

    const stopped = leaving.stop();
    await expect.poll(async () => (await leaving.request('GET', '/readyz')).status).toBe(503);
    await expect(connectRaw(leaving.url, { token })).rejects.toMatchObject({ data: { code: 'unavailable' } });
    expect(await stopped).toBe(0);
    const { revision } = await staying.putRule(service, 'points', {});
    await expect
      .poll(() => staying.call(instancesApi.delivery, { ...at, query: { revision } }))
      .toMatchObject({ applied: 5, total: 5 });
  });

  it('resume rollouts at the same step when the leader dies, and run no step twice', async () => {
    const url = await createDatabase();
    const [leader, heir] = await leaderFirst(await startNodes(url, url));
    const token = await heir.sdkToken(service);
    await startInstances(5, () => ({ url: heir.url, token }));
    await heir.putRule(service, 'points', {});
    await heir.request('PUT', '/api/v1/envs/production/services/shop/settings/size', {
      value: 1,
      expectedVersion: 0,
      reason,
    });
    await heir.call(canariesApi.startSetting, {
      ...at,
      key: 'size',
      body: { value: 2, stepEvery: '2s', expectedVersion: 1, reason },
    });
    await heir.call(switchesApi.degrade, { ...at, body: { gradual: true, stepEvery: '1s', reason } });
    await leader.stop('SIGKILL');

    await expect
      .poll(() => actionsOn(heir, { key: 'size' }))
      .toEqual(['setting.create', 'canary.start', 'canary.step', 'canary.promote']);
    expect(await actionsOn(heir, { key: 'points' })).toEqual([
      'rule.create',
      'degrade',
      'rollout.step',
      'rollout.step',
    ]);
  });

  it('refuse the write of a leader that stalled and was replaced', async () => {
    const url = await createDatabase();
    const [node] = await startNodes(url);
    await node.putRule(service, 'points', {});
    const degrade = (percent) => ({ degrade: { keys: [{ service, key: 'points' }], percent } });
    const plan = { steps: [degrade('20%'), { wait: '3s' }, degrade('100%')] };
    await node.call(plansApi.put, { env, plan: 'p', body: { plan, expectedVersion: 0, reason } });
    await node.call(plansApi.run, { env, plan: 'p', body: { reason } });

    // The leader decides on the next step, and stalls at the environment's lock while another takes the lead.
    const rival = new pg.Client(url);
    await rival.connect();
    await rival.query('BEGIN; SELECT FROM environments FOR NO KEY UPDATE');
    const stalled = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
    const due = Date.parse((await node.call(plansApi.list, { env })).items[0].run.nextAt);
    await expect.poll(async () => Date.now() > due + 1000 && (await sql(url, stalled)).length > 0).toBe(true);
    await rival.query(
      `UPDATE leader SET node = 'rival', term = term + 1, expires_at = now() + interval '1 hour'; COMMIT`,
    );
    await rival.end();

    await node.process.waitFor(/no longer leads, so its write is refused/);
    expect((await node.call(rulesApi.get, at)).state.percent).toBe(20);
    await sql(url, `UPDATE leader SET expires_at = '-infinity'`);
    await expect.poll(() => actionsOn(node, { key: 'points' })).toEqual(['rule.create', 'plan.start', 'plan.step']);
  });
});
