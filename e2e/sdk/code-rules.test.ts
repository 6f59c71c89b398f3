import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { instancesApi, LINK_EVENTS, MOST_CODE_RULES_BYTES, type Rule } from '@spillway/contract';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { scratchFolder } from '../support/processes.js';
import { connectRaw, statusOn } from '../support/raw-instance.js';
import { admitted, startInstances } from '../support/sdk-instances.js';
import { startServer, type TestServer } from '../support/server.js';

let server: TestServer;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

const linkTo = async (service: string) => ({ url: server.url, token: await server.sdkToken(service) });
const inCode = (pay: Rule) => ({ defaults: { rules: { pay } } });
const reported = (service: string) => server.call(instancesApi.code, { env: 'production', service, key: 'pay' });

describe('rules in code', () => {
  it("stay in force under a server's rule until it switches them off, and are never cached", async () => {
    await server.putRule('merged', 'pay', { fallback: { value: 0 }, ignoreCode: ['timeout'] });
    const options = { ...(await linkTo('merged')), cacheDir: scratchFolder() };
    const first = await startInstances(1, () => ({
      ...options,
      ...inCode({ limits: [{ rate: '5/h' }], timeout: '1s' }),
    }));
    expect([await admitted(first, 100), first[0]!.explain('pay').timeoutMs]).toEqual([5, undefined]);

    const offline = { ...options, url: `${server.url}/nowhere`, readyTimeoutMs: 0 };
    const next = await startInstances(1, () => ({
      ...offline,
      ...inCode({ limits: [{ rate: '7/h' }], timeout: '1s' }),
    }));
    expect(next[0]!.status().source).toBe('cache');
    expect([await admitted(next, 100), next[0]!.explain('pay').timeoutMs]).toEqual([7, undefined]);
  });

  it('are reported by each connected instance, and again to a server that has restarted', async () => {
    const link = await linkTo('reported');
    const instances = await startInstances(3, (at) => ({ ...link, ...inCode({ timeout: at === 0 ? '1s' : '2s' }) }));
    const common = { rule: { timeout: '2s' }, count: 2, instances: ['i1', 'i2'] };
    const rare = { rule: { timeout: '1s' }, count: 1, instances: ['i0'] };
    await expect.poll(() => reported('reported')).toEqual({ versions: [common, rare], unknown: 0 });
    await instances[0]!.close();
    await expect.poll(() => reported('reported')).toEqual({ versions: [common], unknown: 0 });
    await server.stop();
    await server.start();
    await expect.poll(() => reported('reported')).toEqual({ versions: [common], unknown: 0 });
  });

  it('count as unknown if their report is wrong or too large', async () => {
    const { token } = await linkTo('unreadable');
    const large = { rules: [{ key: 'x'.repeat(MOST_CODE_RULES_BYTES), rule: {} }], complete: true };
    for (const [at, report] of [undefined, { rules: 5 }, large].entries()) {
      const { socket, snapshots } = await connectRaw(server.url, { token, instance: `raw-${at}` });
      onTestFinished(() => void socket.close());
      socket.emit(LINK_EVENTS.code, report);
      socket.emit(LINK_EVENTS.heartbeat, { ...statusOn(snapshots[0]!), warnings: ['sent'] });
    }
    const listed = () => server.call(instancesApi.list, { env: 'production', service: 'unreadable' });
    await expect.poll(async () => (await listed()).instances.flatMap(({ warnings }) => warnings)).toHaveLength(3);
    expect(await reported('unreadable')).toEqual({ versions: [], unknown: 3 });
  });
});

it.each([
  ['by default', ''],
  ['under one SPILLWAY_INSTANCE', 'pod-7'],
])('gives each worker thread a name of its own %s', async (service, SPILLWAY_INSTANCE) => {
  const workerData = { ...(await linkTo(service)), cacheDir: false };
  const script = `
    const { parentPort, workerData } = require('node:worker_threads');
    const { Spillway } = require('@spillway/sdk');
    parentPort.on('message', () => undefined);
    new Spillway(workerData).ready().then(() => parentPort.postMessage('ready'));`;
  const workers = [1, 2].map(
    () => new Worker(script, { eval: true, execArgv: [], workerData, env: { SPILLWAY_INSTANCE } }),
  );
  onTestFinished(async () => void (await Promise.all(workers.map((worker) => worker.terminate()))));
  await Promise.all(workers.map((worker) => once(worker, 'message')));
  const names = async () =>
    (await server.call(instancesApi.list, { env: 'production', service })).instances.map(({ id }) => id);
  await expect.poll(async () => new Set(await names()).size).toBe(2);
});
