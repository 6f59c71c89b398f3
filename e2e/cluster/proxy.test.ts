import { join } from 'node:path';
import { rulesApi } from '@spillway/contract';
import { expect, it } from 'vitest';
import { lacksPostgres } from '../support/postgres.js';
import { freePort, ROOT, scratchFolder, start } from '../support/processes.js';
import { lacks } from '../support/programs.js';
import { startReceiver } from '../support/receiver.js';
import { startInstances } from '../support/sdk-instances.js';
import { startServer, TestServer } from '../support/server.js';

async function startProxy(nodes: { url: string }[]): Promise<string> {
  const [PORT, home] = [String(await freePort()), scratchFolder()];
  const NODES = nodes.map(({ url }) => new URL(url).host).join(' ');
  const env = { NODES, PORT, BIND: '127.0.0.1', XDG_CONFIG_HOME: home, XDG_DATA_HOME: home };
  await start('caddy', ['run', '--config', join(ROOT, 'deploy', 'Caddyfile')], { env }).waitFor(
    /serving initial configuration/,
  );
  return `http://127.0.0.1:${PORT}`;
}

it.skipIf(lacks('caddy'))("adds its caller's address after those that an outer proxy passed on", async () => {
  const node = await startReceiver();
  await fetch(`${await startProxy([node])}/page`, { headers: { 'x-forwarded-for': '203.0.113.7' } });
  expect(node.received.find(({ path }) => path === '/page').headers['x-forwarded-for']).toBe('203.0.113.7, 127.0.0.1');
});

it.skipIf(lacksPostgres() || lacks('caddy'))(
  "serves through the compose file's proxy while either node is down",
  async () => {
    const first = await startServer({ database: 'postgres' });
    const nodes = [first, await startServer({ variables: first.variables })];
    const proxied = Object.assign(new TestServer(first.variables), { url: await startProxy(nodes) });
    const token = await proxied.sdkToken('shop');
    const fleet = await startInstances(4, () => ({ url: proxied.url, token }));

    for (const [index, node] of nodes.entries()) {
      await node.stop();
      const body = { rule: {}, expectedVersion: 0, reason: 'test' };
      const { revision } = await proxied.call(rulesApi.put, {
        env: 'production',
        service: 'shop',
        key: `k${index}`,
        body,
      });
      await expect.poll(() => fleet.map((each) => each.status().revision)).toEqual(Array(4).fill(revision));
      if (node === first) await node.start();
    }
  },
);
