import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { instancesApi } from '@spillway/contract';
import { Spillway } from '@spillway/sdk';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startInstances } from '../support/sdk-instances.js';
import { scratchFolder } from '../support/processes.js';
import { startHttpProxy } from '../support/http-proxy.js';
import { startServer, type TestServer } from '../support/server.js';

let server: TestServer;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

async function serviceWithPoints(service: string) {
  const path = `/api/v1/envs/production/services/${service}`;
  await server.putRule(service, 'points', { degrade: { tier: 1 } });
  return {
    path,
    options: { url: server.url, token: await server.sdkToken(service) },
    degrade: () => server.request('POST', `${path}/rules/points/degrade`, { percent: 100, reason: 'test' }),
    restore: () => server.request('POST', `${path}/rules/points/restore`, { reason: 'test' }),
    listed: async () => (await server.call(instancesApi.list, { env: 'production', service })).instances,
  };
}

describe('the SDK and a real server', () => {
  it('keeps a degrade through a killed server and its own restart, then catches up', async () => {
    const { options, degrade, restore, listed } = await serviceWithPoints('cached');
    const cached = { ...options, cacheDir: scratchFolder() };
    const [first] = await startInstances(1, () => cached);
    const { revision } = (await degrade()).body;
    await expect.poll(listed).toMatchObject([{ id: 'i0', revision, status: 'applied' }]);
    await server.stop('SIGKILL');
    await expect.poll(() => first!.status().connected).toBe(false);
    expect(first!.isDegraded('points')).toBe(true);
    await first!.close();

    const changes: unknown[] = [];
    const [second] = await startInstances(1, () => cached);
    second!.on('change', ({ keys }) => changes.push(keys));
    expect([second!.status().source, second!.isDegraded('points')]).toEqual(['cache', true]);
    await server.start();
    await restore();
    await expect.poll(() => second!.isDegraded('points')).toBe(false);
    await expect.poll(() => changes).toEqual([['points']]);
  });

  it('starts with no server from a snapshot that was exported, and watchers hear of it', async () => {
    const { path, degrade } = await serviceWithPoints('shipped');
    await degrade();
    const snapshotFile = join(scratchFolder(), 'snapshot.json');
    writeFileSync(snapshotFile, JSON.stringify((await server.request('GET', `${path}/snapshot`)).body));
    const instance = new Spillway({ snapshotFile, service: 'shipped' });
    const heard = new Promise((resolve) => instance.on('change', resolve));
    expect([instance.status().source, instance.isDegraded('points')]).toEqual(['cache', true]);
    expect(await heard).toMatchObject({ keys: ['points'] });
  });

  it('shows an override file on the list of instances', async () => {
    const { options, listed } = await serviceWithPoints('overridden');
    const overrideFile = join(scratchFolder(), 'overrides');
    const [instance] = await startInstances(1, () => ({ ...options, overrideFile }));
    writeFileSync(overrideFile, 'level: 1');
    await expect.poll(listed).toMatchObject([{ warnings: [expect.stringContaining('outranks the server: level 1')] }]);
    expect(instance!.explain('points')).toMatchObject({ rule: 'override', reason: 'degraded' });
  });

  it("is told why another service's token is refused", async () => {
    const { options } = await serviceWithPoints('mine');
    const [instance] = await startInstances(1, () => ({ ...options, service: 'theirs' }));
    expect(instance!.status()).toMatchObject({ source: 'defaults', connected: false });
    expect(instance!.status().warnings[0]).toContain('The token is for mine in production');
  });

  it('obeys through a proxy that drops WebSockets, by polling until the server has POST /sync', async () => {
    const { options, degrade } = await serviceWithPoints('polled');
    const proxy = await startHttpProxy(server.url);
    proxy.hides = ({ method }) => method === 'POST';
    const [instance] = await startInstances(1, () => ({ ...options, url: proxy.url }));
    await degrade();
    await expect.poll(() => instance!.isDegraded('points')).toBe(true);
    expect(instance!.status().warnings).toEqual([expect.stringContaining('polls')]);
    proxy.hides = () => false;
    await expect
      .poll(() => server.call(instancesApi.list, { env: 'production', service: 'polled' }))
      .toMatchObject({ instances: [{ transport: 'http', status: 'applied' }] });
    expect(instance!.status().warnings).toEqual([]);
  });
});
