import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { plansApi } from '@spillway/contract';
import { Spillway } from '@spillway/sdk';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { runCli } from '../support/cli.js';
import { freePort, scratchFolder } from '../support/processes.js';
import { connectRaw, statusOn } from '../support/raw-instance.js';
import { startServer, type TestServer } from '../support/server.js';

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});

const cli = (...args: string[]) => runCli(args, { server });
const act = (...args: string[]) => cli(...args, '--reason', 'drill', '--wait', '1m');

async function instanceOf(service: string) {
  const spillway = new Spillway({ url: server.url, token: await server.sdkToken(service), service, cacheDir: false });
  onTestFinished(() => spillway.close());
  await expect.poll(() => spillway.status().connected && spillway.status().source).toBe('server');
  return spillway;
}

it('returns from degrade and restore only once the fleet obeys, and both are in the audit log', async () => {
  const key = 'GET /订单/:id';
  await server.putRule('shop', key, {});
  const fleet = [await instanceOf('shop'), await instanceOf('shop')];

  const degraded = await act('degrade', `shop/${key}`);
  expect(fleet.map((each) => each.isDegraded(key))).toEqual([true, true]);
  expect(degraded).toMatchObject({
    code: 0,
    stderr: '',
    stdout: expect.stringMatching(/is 100% degraded[^]*applied on 2 of 2 in \d+ ms/),
  });
  expect(degraded.stdout).not.toContain('\x1b');
  expect((await cli('status', '--service', 'shop')).stdout).toMatch(
    /:id is 100% degraded\n {2}manual hold.*drill[^]*2 of 2/,
  );

  const restored = JSON.parse((await act('restore', `shop/${key}`, '--json')).stdout);
  expect(fleet.map((each) => each.isDegraded(key))).toEqual([false, false]);
  expect(restored).toMatchObject({ state: { percent: 0 }, deliveries: [{ applied: 2, total: 2 }] });

  const { items } = JSON.parse((await cli('audit', '--service', 'shop', '--limit', '2', '--json')).stdout);
  expect(items).toMatchObject([{ action: 'restore' }, { action: 'degrade', reason: 'drill' }]);
  expect((await act('revert', items[0].id)).code).toBe(0);
  expect(fleet[0].isDegraded(key)).toBe(true);
  expect((await cli('audit', '--service', 'shop', '--limit', '1', '--diff')).stdout).toMatch(/revert[^]*\+ .*percent/);
});

it('names the instances that refuse a change or do not answer, and exits with 3', async () => {
  await server.putRule('slow', 'k', {});
  const token = await server.sdkToken('slow');
  const answers = {
    good: statusOn,
    mute: () => undefined,
    old: ({ epoch, revision, hash }: any) => ({
      applied: null,
      refused: { epoch, revision, hash, reason: 'unknown section' },
    }),
  };
  for (const [instance, answer] of Object.entries(answers)) {
    const { socket } = await connectRaw(server.url, { token, instance }, answer);
    onTestFinished(() => void socket.close());
  }
  const { code, stdout } = await cli('degrade', 'slow/k', '--reason', 'drill', '--wait', '3s');
  expect(code).toBe(3);
  expect(stdout).toContain('applied on only 1 of 3');
  expect(stdout).toContain('mute has not answered');
  expect(stdout).toContain('old refused it: unknown section');
  expect((await cli('status', '--service', 'slow')).stdout).toMatch(/mute +behind/);
});

it('says which hold is still in force after a restore, and that a pin outranks it', async () => {
  await server.putRule('pay', 'risk', { degrade: { tier: 2 } });
  expect((await cli('level', '2', '--service', 'pay', '--dry-run')).stdout).toMatch(/pay\/risk +2 +0% +100%/);
  await act('degrade', 'pay/risk', '--percent', '50%');
  expect((await act('level', '2', '--service', 'pay')).stdout).toContain('pay is at level 2');
  expect((await act('restore', 'pay/risk')).stdout).toMatch(
    /is 100% degraded\n {2}level hold[^]*Still held by a level/,
  );
  expect((await act('pin', 'pay/risk')).stdout).toMatch(/pinned to normal[^]*outranked: level hold/);
  expect((await act('unpin', 'pay/risk')).stdout).toContain('is 100% degraded');
});

it('steers a rollout, forces a breaker, freezes automation and downloads a snapshot', async () => {
  await server.putRule('cart', 'k', { breaker: {} });
  expect((await act('degrade', 'cart/k', '--steps', '10,100', '--by-hand')).stdout).toMatch(
    /10% degraded[^]*step 1 of 2/,
  );
  expect((await act('rollout', 'abort', 'cart/k')).stdout).toContain('cart/k is normal');
  expect((await act('breaker', 'open', 'cart/k')).stdout).toContain('breaker forced open');
  expect((await cli('freeze', '--reason', 'drill')).stdout).toContain('is frozen');
  expect((await cli('unfreeze', '--reason', 'drill')).stdout).toContain('is running');
  const file = join(scratchFolder(), 'snapshot.json');
  await cli('snapshot', '--service', 'cart', '--out', file);
  expect(JSON.parse(readFileSync(file, 'utf8'))).toMatchObject({
    service: 'cart',
    keys: [{ key: 'k', force: 'open' }],
  });
});

it('acts once when an answer is lost on the way back', async () => {
  await server.putRule('lossy', 'k', { degrade: {} });
  await act('degrade', 'lossy/k', '--steps', '10,50,100', '--by-hand');
  let calls = 0;
  const proxy = createServer(async (request, response) => {
    const key = String(request.headers['idempotency-key']);
    const { body } = await server.request('POST', request.url!, await text(request), { 'idempotency-key': key });
    if (calls++ === 0) request.socket.destroy();
    else response.end(JSON.stringify(body));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void proxy.close());
  await once(proxy, 'listening');
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const { code } = await cli('rollout', 'advance', 'lossy/k', '--reason', 'drill', '--no-wait', '--url', url);
  expect([code, calls]).toEqual([0, 2]);
  expect((await cli('status', '--service', 'lossy')).stdout).toContain('lossy/k is 50% degraded');
});

it('takes the list of nodes that the SDK does, and acts through one that is up', async () => {
  await server.putRule('nodes', 'k', {});
  const url = `http://127.0.0.1:${await freePort()}, ${server.url}`;
  expect(await act('degrade', 'nodes/k', '--url', url)).toMatchObject({ code: 0, stderr: '' });
});

it('says that a change may have been made if the server goes down with its answer', async () => {
  const dying = createServer((request) => {
    dying.close();
    request.socket.destroy();
  }).listen(0, '127.0.0.1');
  await once(dying, 'listening');
  const url = `http://127.0.0.1:${(dying.address() as AddressInfo).port}`;
  expect(await act('degrade', 'any/k', '--url', url)).toMatchObject({
    code: 6,
    stderr: expect.stringContaining('may still have been made'),
  });
});

it('tells a wrong token from a wrong name', async () => {
  await server.putRule('names', 'points', {});
  expect((await cli('status', '--token', 'wrong')).code).toBe(5);
  expect(await cli('status', '--service', 'nmes')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('did you mean names?'),
  });
  expect(await act('restore', 'names/pionts')).toMatchObject({ code: 1, stderr: expect.stringContaining('points') });
});

it('runs a plan, shows what it holds and lowers, and undoes it', async () => {
  const [service, key] = ['sale', 'k'];
  await server.putRule(service, key, { limits: [{ name: 'total', rate: '100/s' }] });
  const steps = [{ degrade: { keys: [{ service, key }] } }, { tighten: { service, key, limit: 'total', rate: '5/s' } }];
  const body = { plan: { steps }, expectedVersion: 0, reason: 'test' };
  await server.call(plansApi.put, { env: 'production', plan: 'doors', body });
  // The whole outcome, so that a failure shows what the command said.
  const printing = (pattern: RegExp) => ({ code: 0, stderr: '', stdout: expect.stringMatching(pattern) });
  expect(await act('plan', 'run', 'doors')).toEqual(printing(/Started doors/));
  expect(await cli('plan', 'list')).toEqual(printing(/doors {2}in force \(2 of 2 steps\)/));
  expect(await cli('status', '--service', service)).toEqual(printing(/plan hold \(doors\)[^]*total lowered to 5\/s/));
  expect(await act('plan', 'undo', 'doors')).toEqual(printing(/Undid doors/));
  expect(await cli('status', '--service', service)).toEqual(printing(/Nothing is degraded/));
});
