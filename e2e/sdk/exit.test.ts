import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { describe, expect, it, onTestFinished } from 'vitest';
import { snapshotAt, startMockServer } from '../../sdk/test/mock-server.js';
import { startHttpProxy } from '../support/http-proxy.js';
import { freePort, startScript } from '../support/processes.js';
import { lacks } from '../support/programs.js';
import { startRedis } from '../support/redis.js';
import { startServer } from '../support/server.js';

const FLEET_LIMIT = { rules: { pay: { limits: [{ rate: '100/s', scope: 'fleet' }] } } };

/**
 * Runs a script on the built SDK, and gives its status once it has exited by itself. A timer that does not hold the
 * process fails it if anything else does for two seconds after the script's end.
 */
async function statusAtExit(options: object, body: string) {
  const script = `import { Spillway } from '@spillway/sdk';
    const spillway = new Spillway(${JSON.stringify({ token: 'secret', cacheDir: false, ...options })});
    ${body};
    console.log('status', JSON.stringify(spillway.status()));
    setTimeout(() => setImmediate(() => setTimeout(() => {
      console.log('still held by', process.getActiveResourcesInfo());
      process.exit(9);
    }, 1000).unref()), 1000).unref();`;
  const app = startScript(script);
  expect(await app.exited, app.output()).toBe(0);
  return JSON.parse(/status (.*)/.exec(app.output())?.[1] ?? '');
}

async function silentServer() {
  const server = createServer((socket) => socket.resume().on('error', () => undefined)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

describe('a script that uses the SDK', () => {
  it.each([true, false])('gets past ready() and ends without close(), with WebSockets %s', async (webSockets) => {
    const { url } = await startMockServer(snapshotAt(4), { webSockets });
    const status = await statusAtExit({ url, readyTimeoutMs: 60_000 }, 'await spillway.ready()');
    expect(status).toMatchObject({ source: 'server', connected: true, revision: 4 });
  });

  it('ends without close() while the server holds its HTTP request', async () => {
    const server = await startServer();
    onTestFinished(async () => void (await server.stop()));
    const { url } = await startHttpProxy(server.url);
    const options = { url, token: await server.sdkToken('shop'), readyTimeoutMs: 60_000 };
    expect(await statusAtExit(options, 'await spillway.ready()')).toMatchObject({ connected: true, warnings: [] });
  });

  it('ends when it closes while reconnecting', async () => {
    const options = { url: `http://127.0.0.1:${await freePort()}`, readyTimeoutMs: 700 };
    expect((await statusAtExit(options, 'await spillway.ready(); await spillway.close()')).source).toBe('defaults');
  });

  it.each(['', 'await spillway.close()'])('ends while its server says nothing: %j', async (ending) => {
    const options = { url: await silentServer(), readyTimeoutMs: 200 };
    expect((await statusAtExit(options, `await spillway.ready(); ${ending}`)).connected).toBe(false);
  });

  it('delivers its last counts when it closes', async () => {
    const server = await startMockServer(snapshotAt(1, { points: 100 }));
    await statusAtExit(
      { url: server.url, readyTimeoutMs: 60_000 },
      "await spillway.ready(); spillway.isDegraded('points'); await spillway.close()",
    );
    await expect.poll(() => server.heard('report')).toMatchObject([{ keys: [{ key: 'points', degraded: 1 }] }]);
  });

  it.skipIf(lacks('redis-server')).each(['up', 'frozen', 'gone'])('ends while Redis is %s', async (state) => {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    if (state === 'frozen') redis.freeze();
    if (state === 'gone') await redis.stop();
    const body = "await spillway.ready(); if (!(await spillway.acquire('pay')).allowed) process.exit(8)";
    await statusAtExit({ redis: redis.url, defaults: FLEET_LIMIT }, body);
  });
});
