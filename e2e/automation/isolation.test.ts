// Documents that cannot be read are put straight into the database, as a newer release or a hand edit might leave them.
import { metricsApi, switchesApi } from '@spillway/contract';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { lacksPostgres, sql } from '../support/postgres.js';
import { startServer, type TestServer } from '../support/server.js';
import { calls, connectReporter } from './reporter.js';

const env = 'production';

describe.skipIf(lacksPostgres())('background work that fails', () => {
  let server: TestServer;
  beforeAll(async () => void (server = await startServer({ database: 'postgres' })));
  afterAll(() => server.stop());

  const query = (text: string) => sql(server.variables.DATABASE_URL, text);
  async function connect(service: string) {
    const instance = await connectReporter(server.url, await server.sdkToken(service));
    onTestFinished(instance.close);
    return instance;
  }

  it('holds up no other timer, in its environment or another', async () => {
    await query(`INSERT INTO environments (name) VALUES ('broken')`);
    await query(
      `INSERT INTO documents (env, service, kind, key, value, bytes, version, updated_at, due_at)
       SELECT name, 'other', 'hold', 'bad', '{"rollout":{}}', 0, 1, now(), now() FROM environments`,
    );
    await server.putRule('shop', 'ads', {});
    const instance = await connect('shop');
    await server.call(switchesApi.degrade, {
      env,
      service: 'shop',
      key: 'ads',
      body: { reason: 'test', expiresIn: '1s' },
    });
    await expect.poll(() => query(`SELECT key FROM audit WHERE action = 'hold.expire'`)).toEqual([{ key: 'ads' }]);
    await expect.poll(() => instance.held('ads')).toBe(0);
    await server.process.waitFor(/"work":"run timers in broken".*background work failed/);
    expect(await server.call(metricsApi.prometheus, {})).toMatch(/^spillway_background_failures_total [1-9]/m);
  });

  it('holds up no other trigger, and names the one that cannot be read', async () => {
    const degrade = { when: 'errorRate > 30% for 1s', steps: ['100%'], window: '2s' };
    await server.putRule('pay', 'bad', { degrade });
    const instance = await connect('pay');
    await query(`UPDATE documents SET value = '{"degrade":{"when":"?"}}' WHERE service = 'pay' AND key = 'bad'`);
    await server.putRule('pay', 'good', { degrade });
    instance.report = { keys: [calls('good', { errors: 20 })] };
    await expect.poll(() => query(`SELECT key FROM audit WHERE action = 'trigger.degrade'`)).toEqual([{ key: 'good' }]);
    await server.process.waitFor(/The trigger of pay\/bad cannot be read/);
  });
});
