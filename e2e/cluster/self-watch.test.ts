// What /metrics says about Spillway itself.
import { describe, expect, it, onTestFinished } from 'vitest';
import { levelsApi, metricsApi, switchesApi } from '@spillway/contract';
import { layCable } from '../support/cable.js';
import { createDatabase, lacksPostgres } from '../support/postgres.js';
import { connectRaw } from '../support/raw-instance.js';
import { startServer } from '../support/server.js';

const [env, reason] = ['production', 'test'];

describe.skipIf(lacksPostgres())('metrics about Spillway', () => {
  it('shows the state that a token may view, and leaves it out while the database is away', async () => {
    const cable = await layCable(await createDatabase());
    onTestFinished(cable.close);
    const node = await startServer({ variables: { DATABASE_URL: cable.url } });
    onTestFinished(async () => void (await node.stop()));
    const scrape = () => node.call(metricsApi.prometheus, {});
    await node.putRule('shop', 'pay', {});
    await node.putRule('shop', 'points', {});
    await node.putRule('secret', 'ads', { degrade: { tier: 1 } });
    await node.call(switchesApi.degrade, { env, service: 'shop', key: 'points', body: { percent: 25, reason } });
    await node.call(levelsApi.set, { env, body: { level: 2, reason } });
    await connectRaw(node.url, { token: await node.sdkToken('shop') });

    expect((await scrape()).split('\n')).toEqual(
      expect.arrayContaining([
        'spillway_database_up 1',
        'spillway_leader 1',
        'spillway_loop_failures_total{loop="run timers"} 0',
        'spillway_frozen{env="production"} 0',
        'spillway_level{env="production",service="shop"} 2',
        'spillway_instances_connected{env="production",service="shop"} 1',
        'spillway_degraded_ratio{env="production",service="shop",key="pay"} 0',
        'spillway_degraded_ratio{env="production",service="shop",key="points"} 0.25',
        'spillway_degraded_ratio{env="production",service="secret",key="ads"} 1',
      ]),
    );
    const grants = [{ role: 'viewer', env, service: 'shop' }];
    const { body } = await node.request('POST', '/api/v1/tokens', { name: 'narrow', kind: 'api', grants });
    const headers = { authorization: `Bearer ${body.token}` };
    const narrow = await (await fetch(`${node.url}/metrics`, { headers })).text();
    expect(narrow).toContain('key="points"');
    expect(narrow).not.toContain('secret');

    for (const fault of ['cut', 'silent'] as const) {
      cable.set(fault);
      const text = await scrape();
      expect(text).toMatch(/^spillway_database_up 0$/m);
      expect(text).toMatch(/^spillway_loop_lag_seconds/m);
      expect(text).not.toMatch(/^spillway_(leader|level|frozen|instances|degraded)/m);
      cable.set('whole');
      await expect.poll(scrape).toMatch(/^spillway_database_up 1$/m);
    }
  });
});
