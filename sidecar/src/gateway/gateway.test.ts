import { join } from 'node:path';
import { credentials, loadPackageDefinition } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import type { Defaults } from '@spillway/sdk';
import { describe, expect, it, onTestFinished } from 'vitest';
import { send, sidecarOn } from '../../test/sidecar.js';
import { parseRoute } from '../index.js';

describe('a gateway check', () => {
  it("reads Envoy's method and path from the request itself", async () => {
    const routes = [parseRoute('POST /users/:user=edit')];
    const { url } = await sidecarOn({ edit: { limits: [{ rate: '1/h', by: 'user' }] } }, { routes });
    const headers = { 'sec-spillway-key': '*', host: 'shop.example', origin: 'https://shop.example' };
    const ask = async (user: string) =>
      (await send(`${url}/v1/gateway/envoy/users/${user}?a=1`, { method: 'POST', headers })).status;
    expect([await ask('ann'), await ask('ann'), await ask('bo')]).toEqual([200, 429, 200]);
  });

  it('spends nothing from the named key for a preflight', async () => {
    const { url } = await sidecarOn({ login: { limits: [{ rate: '1/h' }] } });
    const headers = {
      'sec-spillway-key': 'login',
      origin: 'https://shop.example',
      'access-control-request-method': 'POST',
    };
    const ask = async (method: string) => (await send(`${url}/v1/gateway/envoy/login`, { method, headers })).status;
    expect([await ask('OPTIONS'), await ask('POST'), await ask('POST')]).toEqual([200, 200, 429]);
  });

  it.each([
    ['caddy', 503],
    ['traefik', 503],
    ['nginx', 403],
    // Envoy takes a 5xx for a failure of the check itself, which `failure_mode_allow` lets through.
    ['envoy', 429],
  ])("never lets %s take the operator's page for leave to forward", async (gateway, status) => {
    const { url, spillway } = await sidecarOn({ 首页: { fallback: { page: { body: 'Back soon', status: 200 } } } });
    spillway.force('首页', 'degraded');
    const headers = {
      'sec-spillway-key': Buffer.from('首页').toString('latin1'),
      'x-forwarded-method': 'GET',
      'x-forwarded-uri': '/',
    };
    expect((await send(`${url}/v1/gateway/${gateway}`, { headers })).status).toBe(status);
  });

  it("never lets Traefik take the operator's page for a sidecar that is down", async () => {
    const { url, spillway } = await sidecarOn({ home: { fallback: { page: { body: 'Back soon', status: 502 } } } });
    spillway.force('home', 'degraded');
    const headers = { 'sec-spillway-key': 'home', 'x-forwarded-method': 'GET', 'x-forwarded-uri': '/' };
    expect(await send(`${url}/v1/gateway/traefik`, { headers })).toMatchObject({ status: 503, body: 'Back soon' });
  });
});

describe("Envoy's rate limit service", () => {
  const definition: any = loadPackageDefinition(
    loadSync(join(import.meta.dirname, '../../proto/rate-limit.proto'), { enums: String }),
  );

  async function setUp(rules: Defaults['rules']) {
    const sidecar = await sidecarOn(rules, { grpcPort: 0 });
    const client = new definition.envoy.service.ratelimit.v3.RateLimitService(
      sidecar.grpcAddress,
      credentials.createInsecure(),
    );
    onTestFinished(() => client.close());
    const answered = (call: (done: any) => void) =>
      new Promise<any>((resolve, reject) =>
        call((error: unknown, value: unknown) => (error ? reject(error) : resolve(value))),
      );
    const ask = (descriptors: Record<string, string>[], more = {}, options = {}) => {
      const entries = descriptors.map((each) => ({
        entries: Object.entries(each).map(([key, value]) => ({ key, value })),
      }));
      return answered((done) =>
        client.shouldRateLimit({ domain: 'shop', descriptors: entries, ...more }, options, done),
      );
    };
    return { ...sidecar, client, answered, ask };
  }

  it('limits by descriptor, and gives Envoy the headers and body of a refusal', async () => {
    const { ask } = await setUp({ login: { limits: [{ name: 'tries', rate: '2/h', by: 'ip' }] } });
    const from = (address: string, more = {}) => ask([{ generic_key: 'login', remote_address: address }], more);
    expect(await from('2001:db8::1', { hitsAddend: 2 })).toMatchObject({
      overallCode: 'OK',
      statuses: [{ code: 'OK', currentLimit: { name: 'tries', requestsPerUnit: 2, unit: 'HOUR' } }],
    });
    const refused = await from('2001:db8::2');
    expect(refused).toMatchObject({ overallCode: 'OVER_LIMIT', statuses: [{ code: 'OVER_LIMIT' }] });
    expect(refused.responseHeadersToAdd).toContainEqual({ key: 'ratelimit-policy', value: '"tries";q=2;w=3600' });
    expect(JSON.parse(refused.rawBody).reason).toBe('limited');
    expect((await from('192.0.2.1')).overallCode).toBe('OK');
  });

  it("spends once from the domain's key, however many descriptors carry its attributes", async () => {
    const { ask, metricsOf } = await setUp({
      shop: {
        limits: [
          { rate: '9/h', by: 'user' },
          { rate: '9/h', by: 'ip' },
        ],
      },
    });
    expect((await ask([{ user: 'ann' }, { remote_address: '192.0.2.1' }])).statuses).toHaveLength(2);
    expect(metricsOf('shop').counts).toMatchObject({ allowed: 1, missingBy: 0 });
  });

  it.each([
    ['before', 1],
    ['after', -1],
  ])('spends nothing from a key that comes %s the one that refuses', async (_place, direction) => {
    const { ask, metricsOf } = await setUp({
      site: { limits: [{ name: 'site', rate: '3/h' }] },
      user: { limits: [{ name: 'user', rate: '1/h', by: 'id' }] },
    });
    const from = (id: string) => {
      const descriptors: Record<string, string>[] = [{ generic_key: 'site' }, { generic_key: 'user', id }];
      return ask(direction === 1 ? descriptors : descriptors.reverse());
    };
    const first = await from('noisy');
    expect(first.responseHeadersToAdd).toContainEqual({ key: 'ratelimit', value: '"user";r=0;t=3600' });
    for (let count = 0; count < 4; count++) expect((await from('noisy')).overallCode).toBe('OVER_LIMIT');
    expect((await from('quiet')).overallCode).toBe('OK');
    expect(metricsOf('site').counts).toMatchObject({ allowed: 2, limited: 0 });
  });

  it('refuses a call that would wait past the deadline, which Envoy would let through', async () => {
    const { ask } = await setUp({ shop: { limits: [{ algorithm: 'leaky-bucket', rate: '1/m', maxWait: '1h' }] } });
    await ask([{ user: 'ann' }]);
    expect((await ask([{ user: 'ann' }], {}, { deadline: Date.now() + 8000 })).overallCode).toBe('OVER_LIMIT');
  });

  it("reads and writes Envoy's own field numbers", async () => {
    const { client, answered } = await setUp({ d: { limits: [{ name: 'n', rate: '5/h', by: 'k' }] } });
    const same = (bytes: Buffer) => bytes;
    // 1: domain "d"; 2: a descriptor with the entry k=v; 3: hits_addend 2.
    const question = Buffer.from('0a0164' + '12080a060a016b120176' + '1802', 'hex');
    const path = '/envoy.service.ratelimit.v3.RateLimitService/ShouldRateLimit';
    const verdict = await answered((done) => client.makeUnaryRequest(path, same, same, question, done));
    // 1: OK; 2: a status of OK, 5 an HOUR named "n", 3 remaining, 1440 seconds; 3: headers.
    expect(verdict.toString('hex')).toMatch(/^0801121208011207080510031a016e1803220308a00b1a/);
  });

  it('refuses a question without a domain', async () => {
    const { ask } = await setUp({});
    await expect(ask([], { domain: '' })).rejects.toThrow('INVALID_ARGUMENT: Send a domain');
  });
});
