import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { scratchFolder, start } from '../../../e2e/support/processes.js';
import { send, sidecarOn } from '../../test/sidecar.js';
import { Permits } from './permits.js';

const oneSlot = { limits: [{ algorithm: 'concurrency' as const, max: 1 }] };

describe('ask and report', () => {
  it('holds a slot from the ask to the report, which counts once', async () => {
    const { post, metricsOf } = await sidecarOn({
      db: { ...oneSlot, timeout: '1m', fallback: { value: [], on: ['error'] } },
    });
    const { permit, timeoutMs } = await post('/v1/ask', { key: 'db', attributes: null, cost: null });
    expect(timeoutMs).toBe(60_000);
    expect(await post('/v1/ask', { key: 'db' })).toMatchObject({ allowed: false, reason: 'limited' });
    expect(await post('/v1/report', { permit, outcome: 'FAILURE' })).toEqual({ value: [] });
    expect(await post('/v1/report', { permit, outcome: 'failure' })).toMatchObject({ status: 404 });
    expect(metricsOf('db')).toMatchObject({ inFlight: 0, counts: { errors: 1, limited: 1 } });
  });

  it('takes a caller that hangs up out of the queue', async () => {
    const { url, post, spillway } = await sidecarOn({
      db: { limits: [{ algorithm: 'concurrency', max: 1, queue: 1, maxWait: '1h' }] },
    });
    await post('/v1/ask', { key: 'db' });
    const caller = new AbortController();
    const queued = fetch(`${url}/v1/ask`, { method: 'POST', body: '{"key":"db"}', signal: caller.signal }).catch(
      () => {},
    );
    const verdict = () => spillway.explain('db').guards.find(({ guard }) => guard === 'limit')?.verdict;
    await expect.poll(verdict).toBe('refuse');
    caller.abort();
    await queued;
    await expect.poll(verdict).toBe('wait');
  });

  it('answers check, degraded, explain and gauge as the SDK does', async () => {
    const { post, spillway } = await sidecarOn({
      login: { limits: [{ name: 'tries', rate: '5/h', by: '__proto__' }] },
    });
    const asUser = (user: string) => `\ufeff{"key":"login","cost":5,"attributes":{"__proto__":"${user}"}}`;
    expect(await post('/v1/check', asUser('ann'))).toMatchObject({
      allowed: true,
      limit: { name: 'tries', remaining: 0 },
    });
    expect(await post('/v1/explain', asUser('ann'))).toMatchObject({ allowed: false, reason: 'limited' });
    expect(await post('/v1/check', asUser('bo'))).toMatchObject({ allowed: true });
    spillway.force('login', 'degraded');
    expect(await post('/v1/degraded', { key: 'login' })).toEqual({ degraded: true });
    for (const value of [0.2, 0.9]) await post('/v1/gauge', { name: 'pool', value });
    expect(spillway.metrics().gauges).toEqual([['pool', 0.9]]);
  });

  it('takes a long id as a number or as text, and keeps it apart from its neighbours', async () => {
    const { post } = await sidecarOn({ login: { limits: [{ rate: '1/h', by: 'user' }] } });
    const isAllowed = async (id: string) =>
      (await post('/v1/check', `{"key":"login","attributes":{"user":${id}}}`)).allowed;
    // JSON reads all three as the last.
    for (const id of ['1234567890123456789', '1234567890123456790', '1234567890123456800']) {
      expect([await isAllowed(id), await isAllowed(`"${id}"`)], id).toEqual([true, false]);
    }
  });

  it.each(['ask', 'report', 'check', 'degraded', 'explain', 'gauge'])(
    'answers a wrong body of the largest size to %s with a short 400',
    async (call) => {
      const { post } = await sidecarOn({});
      const nested = '['.repeat(32_000) + ']'.repeat(32_000);
      const unknown = Object.fromEntries(Array.from({ length: 6000 }, (_, at) => [`f${at}`, 1]));
      for (const body of [JSON.stringify(unknown), nested, `{"key":"a","attributes":{"user":${nested}}}`]) {
        const answer = await post(`/v1/${call}`, body);
        expect(answer.status).toBe(400);
        expect(answer.detail.length).toBeLessThan(5000);
      }
    },
  );

  it.each([
    ['{"key":', 400, 'not JSON'],
    ['{}', 400, 'key: is required'],
    ['null', 400, 'must be a section'],
    ['{"key":""}', 400, 'key: must not be empty'],
    ['{"key":"a","atributes":{}}', 400, 'did you mean attributes?'],
    ['{"key":"a","cost":-1}', 400, 'cost: must be at least 0'],
    ['{"key":"a","priority":"high"}', 400, 'write one of sheddable'],
    ['{"key":"a","attributes":{"user":{"id":1}}}', 400, 'attributes: must be an object of text'],
    ['{"key":"a","attributes":{"user":1e999}}', 400, 'attributes: must be an object of text'],
    [`{"key":"${'a'.repeat(70_000)}"}`, 413, '64 kB'],
  ])('names what is wrong with body %#', async (body, status, detail) => {
    const { post } = await sidecarOn({});
    expect(await post('/v1/ask', body)).toMatchObject({ status, detail: expect.stringContaining(detail) });
  });
});

describe('a permit that is never reported', () => {
  async function setUp(rule: object) {
    const { spillway, metricsOf } = await sidecarOn({ db: rule });
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const permits = new Permits(30_000);
    const ask = async () => permits.keep((await spillway.permit('db')) as any);
    return { permits, ask, metrics: () => metricsOf('db') };
  }

  it("expires, and is no evidence of the dependency's health", async () => {
    const { permits, ask, metrics } = await setUp(oneSlot);
    const id = await ask();
    vi.advanceTimersByTime(29_999);
    expect(metrics().inFlight).toBe(1);
    vi.advanceTimersByTime(1);
    expect(metrics()).toMatchObject({ inFlight: 0, counts: { errors: 0, timeouts: 0, ok: 0 } });
    expect(permits.take(id)).toBeUndefined();
  });

  it("counts as a timeout at the rule's timeout, and keeps its slot until it expires", async () => {
    const { ask, metrics } = await setUp({ timeout: '1m' });
    await ask();
    vi.advanceTimersByTime(60_000);
    expect(metrics()).toMatchObject({ inFlight: 1, counts: { timeouts: 1 } });
    vi.advanceTimersByTime(30_000);
    expect(metrics()).toMatchObject({ inFlight: 0, counts: { timeouts: 1 } });
  });

  it('is one of at most 100,000', async () => {
    const { permits, ask, metrics } = await setUp({});
    vi.useRealTimers();
    const first = await ask();
    for (let count = 0; count < 100_000; count++) await ask();
    expect(metrics().inFlight).toBeLessThanOrEqual(100_000);
    expect(permits.take(first)).toBeUndefined();
  });
});

describe('a web page', () => {
  it.each([
    ['posts a form', '/v1/check', 'POST', { origin: 'https://shop.example' }, 403],
    ['posts from a sandbox', '/ofrep/v1/evaluate/flags', 'POST', { origin: 'null' }, 403],
    ['has its name pointed at loopback', '/readyz', 'GET', { host: 'shop.example:7071' }, 403],
    ['asks for a preflight', '/v1/check', 'OPTIONS', { origin: 'https://shop.example' }, 403],
    ['loads an image', '/v1/check?key=login', 'GET', {}, 405],
    ['loads a gateway check', '/v1/gateway/envoy/login', 'GET', {}, 400],
  ])('spends nothing when it %s', async (_how, path, method, headers, status) => {
    const { url, spillway } = await sidecarOn({});
    const reply = await send(url + path, { method, headers }, method === 'POST' ? '{"key":"login"}' : undefined);
    expect(reply.status).toBe(status);
    expect(spillway.metrics().keys).toEqual([]);
  });
});

describe('a Unix socket', () => {
  it('serves the API to its owner and group, in place of one that a crash left', async () => {
    const socket = join(scratchFolder(), 'api.sock');
    const crashed = start(process.execPath, [
      '-e',
      'net.createServer().listen(process.argv[1], () => console.log("up"))',
      socket,
    ]);
    await crashed.waitFor(/up/);
    await expect(sidecarOn({}, { socket })).rejects.toThrow('already in use');
    await crashed.stop('SIGKILL');
    await sidecarOn({}, { socket });
    const reply = await send('http://sidecar/v1/check', { socketPath: socket, method: 'POST' }, '{"key":"a"}');
    expect([reply.body, statSync(socket).mode & 0o777]).toEqual(['{"allowed":true}', 0o660]);
  });

  it('never takes the place of a file', async () => {
    const socket = join(scratchFolder(), 'notes.txt');
    writeFileSync(socket, 'mine');
    await expect(sidecarOn({}, { socket })).rejects.toThrow('already in use');
    expect(statSync(socket).size).toBe(4);
  });
});
