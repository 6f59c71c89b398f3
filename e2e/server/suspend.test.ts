// What on call can do about a bad limit, in a protected environment, as the real SDK sees it.
import { auditApi, canariesApi, environmentsApi, plansApi, rulesApi, switchesApi } from '@spillway/contract';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { grant, join, tokenOf, type Browser } from '../access/browser.js';
import { runCli } from '../support/cli.js';
import { startInstances } from '../support/sdk-instances.js';
import { startServer, type TestServer } from '../support/server.js';

const [env, service, reason] = ['production', 'shop', 'outage'];
const OPERATOR = [grant('operator', env, service)];
const SHUT = { limits: [{ rate: '0/s' }] } as any;
const TWO = {
  limits: [
    { name: 'typo', rate: '0/s' },
    { name: 'sound', rate: '3/h' },
  ],
} as any;

let server: TestServer;
let operator: Browser;

const at = (key) => ({ env, service, key });
const read = (key) => server.call(rulesApi.get, at(key));
const log = async (key) => (await server.call(auditApi.list, { env, query: { service, key } })).items;
const suspend = (key, body = {}) =>
  operator.send(switchesApi.suspend, { ...at(key), body: { reason, expiresIn: '1h', ...body } });
const unsuspend = (key, limit?) => operator.send(switchesApi.unsuspend, { ...at(key), body: { reason, limit } });
const revert = ({ id }, overwrite?) => operator.send(auditApi.revert, { env, id, body: { reason, overwrite } });
const protect = (value) => server.call(environmentsApi.protect, { env, body: { protected: value, reason } });

async function connect(rules = {}) {
  const token = await server.sdkToken(service);
  const [spillway] = await startInstances(1, () => ({ url: server.url, token, defaults: { rules } }));
  /** Of nine calls, once a change has arrived. */
  const admitted = async (key, change?) => {
    if (change) {
      expect(change.status).toBe(200);
      await expect.poll(() => spillway.status().revision).toBeGreaterThanOrEqual(change.body.revision);
    }
    let count = 0;
    for (let call = 0; call < 9; call++) if ((await spillway.acquire(key)).allowed) count++;
    return count;
  };
  return { spillway, admitted };
}

beforeAll(async () => {
  server = await startServer();
  operator = await join(server, 'olga@example.com', OPERATOR);
  for (const key of ['all', 'brief', 'typed', 'shared']) await server.putRule(service, key, SHUT);
  for (const key of ['named', 'each']) await server.putRule(service, key, TWO);
  for (const key of ['tight', 'tried']) await server.putRule(service, key, { limits: [{ name: 'a', rate: '99/s' }] });
  for (const key of ['coded', 'bare']) await server.putRule(service, key, { timeout: '1s' });
  await server.putRule(service, 'fleet', { limits: [{ rate: '1/h', scope: 'fleet' }] });
  for (const timeout of ['1s', '2s', '3s'] as const) await server.putRule(service, 'edited', { timeout });
  for (const rule of [{}, SHUT]) await server.putRule(service, 'filled', rule);
  await server.putRule(service, 'deleted', SHUT);
  await server.call(rulesApi.remove, { ...at('deleted'), body: { reason, expectedVersion: 1 } });
  const plan = { steps: [{ tighten: { service, key: 'tight', limit: 'a', rate: '1/h' } }] } as any;
  await server.call(plansApi.put, { env, plan: 'peak', body: { plan, expectedVersion: 0, reason } });
  await protect(true);
});
afterAll(() => server.stop());

describe('a suspension', () => {
  it('lifts the limits at once, leaves the rule, is flagged, and can be ended or reverted', async () => {
    const { admitted } = await connect();
    expect(await admitted('all')).toBe(0);
    expect(await admitted('all', await suspend('all'))).toBe(9);
    expect(await read('all')).toMatchObject({ rule: SHUT, version: 1, state: { suspended: [{ reason }] } });
    expect((await log('all'))[0]).toMatchObject({ action: 'suspend', emergency: true });
    expect(await admitted('all', await unsuspend('all'))).toBe(0);
    expect(await admitted('all', await revert((await log('all'))[0]))).toBe(9);
  });

  it('lifts only the limit named, and refuses a wrong name, no limit, and no end', async () => {
    const { admitted } = await connect();
    expect(await suspend('named', { limit: 'tpyo' })).toMatchObject({
      status: 404,
      body: { detail: expect.stringContaining('"typo", "sound"') },
    });
    for (const expiresIn of [undefined, '8d']) expect((await suspend('named', { expiresIn })).status).toBe(400);
    await expect.poll(async () => (await suspend('bare', { limit: 'a' })).body.detail).toContain('no limit to suspend');
    expect(await admitted('named', await suspend('named', { limit: 'typo' }))).toBe(3);
    expect((await unsuspend('named', 'sound')).status).toBe(409);
  });

  it("ends at its own time, and leaves another limit's or a colleague's", async () => {
    await suspend('each', { limit: 'sound' });
    await suspend('each', { limit: 'typo', expiresIn: '1ms' });
    await server.call(switchesApi.suspend, { ...at('shared'), body: { reason: 'theirs', expiresIn: '1h' } });
    for (const key of ['shared', 'brief']) await suspend(key, { expiresIn: '1ms' });
    const left = () => Promise.all(['each', 'shared', 'brief'].map(async (key) => (await read(key)).state.suspended));
    await expect.poll(left).toMatchObject([[{ limit: 'sound' }], [{ reason: 'theirs' }], undefined]);
  });

  it("lifts the limits in the app's code, and keeps its other guards", async () => {
    const { spillway, admitted } = await connect({ coded: { ...TWO, fallback: { value: 'kept' } } });
    expect(await admitted('coded')).toBe(0);
    await expect.poll(async () => (await suspend('coded', { limit: 'typo' })).body.detail).toContain("the app's code");
    expect(await admitted('coded', await suspend('coded'))).toBe(9);
    expect(await spillway.run('coded', () => Promise.reject(new Error('down')))).toBe('kept');
  });

  it("lifts a fleet limit, and outranks a plan's tightening", async () => {
    const { admitted } = await connect();
    expect(await admitted('fleet', await suspend('fleet'))).toBe(9);
    await server.call(plansApi.run, { env, plan: 'peak', body: { reason } });
    await expect.poll(() => admitted('tight')).toBe(0);
    expect(await admitted('tight', await suspend('tight'))).toBe(9);
  });

  it("reaches a canary's limits, and rolls the canary back since it can no longer be judged", async () => {
    const { admitted } = await connect();
    await protect(false);
    const start = () =>
      server.call(canariesApi.startRule, { ...at('tried'), body: { rule: SHUT, expectedVersion: 1, reason } });
    await start();
    await protect(true);
    expect(await admitted('tried', await suspend('tried'))).toBe(9);
    await expect.poll(async () => (await log('tried'))[0].action).toBe('canary.rollback');
    await expect(start()).rejects.toThrow('a canary cannot judge');
  });

  it('is made, listed and ended from the command line', async () => {
    const { token } = await tokenOf(operator, OPERATOR);
    const cli = (...args) => runCli([...args, '--token', token], { server });
    const made = await cli('suspend', 'shop/typed', '--expires-in', '30m', '--reason', 'a typo', '--no-wait');
    expect(made).toMatchObject({ code: 0, stdout: expect.stringMatching(/all limits suspended by .* until .*a typo/) });
    expect((await cli('status')).stdout).toContain('shop/typed is not degraded, and has limits suspended');
    expect((await cli('unsuspend', 'shop/typed', '--reason', 'mended', '--no-wait')).stdout).toContain('is normal');
  });
});

describe("an operator's revert of a rule", () => {
  it('takes back the latest edit at once, flagged, and nothing more', async () => {
    const [latest, earlier, created] = await log('edited');
    expect([latest, earlier, created].map((entry) => entry.emergencyRevert)).toEqual([true, undefined, undefined]);
    expect((await revert(earlier, true)).status).toBe(403);
    expect((await revert(latest)).status).toBe(200);
    const [reverted] = await log('edited');
    expect(reverted).toMatchObject({ action: 'revert', emergency: true });
    for (const entry of [reverted, latest, earlier, created]) expect((await revert(entry, true)).status).toBe(403);
    expect((await read('edited')).rule).toEqual({ timeout: '2s' });
  });

  it('never deletes, blanks or brings back a rule', async () => {
    for (const key of ['bare', 'filled', 'deleted']) {
      const entry = (await log(key)).find(({ kind }) => kind === 'rule');
      expect((await revert(entry)).body.detail).toContain('needs the editor role');
    }
  });
});
