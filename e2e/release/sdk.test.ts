// Each release's own SDK against today's server.
import { deferredApi, instancesApi, metricsApi, settingsApi, switchesApi } from '@spillway/contract';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { folderOf, runCli } from '../support/cli.js';
import { startHttpProxy } from '../support/http-proxy.js';
import { startServer, type TestServer } from '../support/server.js';
import { unpack, VERSIONS } from './archive.js';
import { env, reason, RULE_FILE } from './scenario.js';

let server: TestServer;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

describe.each(VERSIONS)('the SDK of %s', (version) => {
  const { Spillway } = unpack(version).load('index');

  /** An instance of a service of its own, which has a rule with every section. */
  async function connect(name: string, url = server.url) {
    const service = `${name}-${version.replaceAll('.', '-')}`;
    const rules = folderOf({ 'rules.yaml': RULE_FILE.replace('service: shop', `service: ${service}`) });
    expect(await runCli(['apply', rules, '--reason', 'test'], { server })).toMatchObject({ code: 0 });
    const logger = { info: () => undefined, warn: () => undefined };
    const spillway = new Spillway({
      url,
      token: await server.sdkToken(service),
      instance: 'old',
      cacheDir: false,
      logger,
    });
    onTestFinished(() => spillway.close());
    await expect.poll(() => spillway.status().source).toBe('server');
    return { spillway, service, at: (key) => ({ env, service, key }) };
  }

  it.each(['WebSocket', 'polling'])('obeys kill switches, limits, breakers and settings over %s', async (link) => {
    const url = link === 'polling' ? (await startHttpProxy(server.url)).url : server.url;
    const { spillway, service, at } = await connect(link.toLowerCase(), url);
    const admitted = (key) => Array.from({ length: 9 }).filter(() => spillway.tryAcquire(key).allowed).length;
    expect(spillway.status().warnings.some((text) => text.includes('polls'))).toBe(link === 'polling');
    expect([admitted('limited'), spillway.setting('pageSize')]).toEqual([3, 20]);

    await server.putRule(service, 'limited', { limits: [{ rate: '5/h' }] });
    await server.putRule(service, 'new', { limits: [{ algorithm: 'sliding-window', rate: '4/h' }] });
    await server.call(settingsApi.put, { ...at('pageSize'), body: { value: 50, expectedVersion: 1, reason } });
    await server.call(switchesApi.forceBreaker, { ...at('forced'), body: { force: 'open', reason } });
    const { revision } = await server.call(switchesApi.degrade, { ...at('killed'), body: { reason } });
    await expect.poll(() => spillway.status().revision).toBe(revision);
    expect(await spillway.run('killed', () => 'called')).toBe('stored');
    expect([admitted('limited'), admitted('new'), admitted('forced'), spillway.setting('pageSize')]).toEqual([
      2, 4, 0, 50,
    ]);

    await server.call(switchesApi.restore, { ...at('killed'), body: { reason } });
    await expect.poll(() => spillway.run('killed', () => 'called')).toBe('called');
  });

  it('obeys a suspension, and is counted where its limits may be out of reach in its code', async () => {
    const { spillway, service, at } = await connect('suspended');
    const admitted = () => Array.from({ length: 9 }).filter(() => spillway.tryAcquire('limited').allowed).length;
    const body = { reason, expiresIn: '1h' };
    const { revision, unreached } = await server.call(switchesApi.suspend, { ...at('limited'), body });
    await expect.poll(() => spillway.status().revision).toBe(revision);
    expect([admitted(), unreached]).toEqual([9, 0]);
    await server.call(switchesApi.unsuspend, { ...at('limited'), body: { reason } });
    await expect.poll(admitted).toBe(0);

    await server.putRule(service, 'blank', {});
    expect(await server.call(switchesApi.suspend, { ...at('blank'), body })).toMatchObject({ unreached: 1 });
  });

  it('obeys a rule with fields that it does not know, and counts as not reporting its code', async () => {
    const { spillway, service, at } = await connect('later-fields');
    const limits = [{ rate: '0/s', by: 'id', showValues: true }];
    await server.putRule(service, 'later', { limits, ignoreCode: ['timeout'] });
    await expect.poll(() => spillway.tryAcquire('later', { id: 1 }).allowed).toBe(false);
    const { instances } = await server.call(instancesApi.list, { env, service });
    expect(instances[0].warnings).toEqual(['It does not enforce ignoreCode, in the rule "later".']);
    expect(await server.call(instancesApi.code, at('later'))).toEqual({ versions: [], unknown: 1 });
  });

  it('acknowledges, explains, and reports its calls, breakers and backlog', async () => {
    const { spillway, service, at } = await connect('reports');
    const { revision } = await server.call(switchesApi.degrade, { ...at('killed'), body: { reason } });
    await expect
      .poll(() => server.call(instancesApi.delivery, { env, service, query: { revision } }))
      .toMatchObject({ applied: 1, total: 1 });
    expect(await server.call(instancesApi.explain, { ...at('killed'), body: {} })).toMatchObject({
      instance: 'old',
      explanation: { allowed: false, reason: 'degraded' },
    });

    for (let call = 0; call < 5; call++)
      await spillway.run('flaky', () => Promise.reject(new Error('down')), { fallback: () => null });
    const counted = async () => {
      const { points } = await server.call(metricsApi.series, { ...at('flaky'), query: { last: '5m' } });
      return ['calls', 'realCalls'].map((name) => points.reduce((sum, { figures }) => sum + (figures?.[name] ?? 0), 0));
    };
    await expect.poll(counted).toEqual([5, 3]);
    expect((await server.call(metricsApi.current, at('flaky'))).breakers).toMatchObject({ open: 1 });

    const backlog = { key: 'points', waiting: 2, oldestMs: 1000, dead: 0, deadLetters: [] };
    spillway.reportBacklog(backlog);
    await expect
      .poll(async () => (await server.call(deferredApi.list, { env })).items.find((each) => each.service === service))
      .toMatchObject(backlog);
  });
});
