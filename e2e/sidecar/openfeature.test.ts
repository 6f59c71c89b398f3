import { OFREPProvider } from '@openfeature/ofrep-provider';
import { OpenFeature, type Client } from '@openfeature/server-sdk';
import { beforeAll, describe, expect, it } from 'vitest';
import { startServer, type TestServer } from '../support/server.js';
import { startSidecar, type TestSidecar } from '../support/sidecar.js';

const SERVICE = '/api/v1/envs/production/services/shop';
const ODD_KEY = 'GET /订单/:id 100%';
const USERS = Array.from({ length: 30 }, (_, index) => `用户-${index}`);

let server: TestServer;
let sidecar: TestSidecar;
let token: string;

async function degrade(key: string, percent: number) {
  const path = `${SERVICE}/rules/${encodeURIComponent(key)}/degrade`;
  await sidecar.reaches((await server.request('POST', path, { percent, reason: 'test' })).body.revision);
}

beforeAll(async () => {
  server = await startServer();
  token = await server.sdkToken('shop');
  sidecar = await startSidecar([], { server, service: 'shop' });
  const settings = { pageSize: 20, banner: 'Sale', theme: { dark: true }, reviews: 5 };
  for (const [key, value] of Object.entries(settings)) {
    await server.request('PUT', `${SERVICE}/settings/${key}`, { value, expectedVersion: 0, reason: 'test' });
  }
  const rules = { reviews: {}, search: {}, 'a/b': {}, [ODD_KEY]: {}, half: { degrade: { by: 'userId' } } };
  for (const [key, rule] of Object.entries(rules)) await server.putRule('shop', key, rule);
  await server.putRule('shop', 'rehearsal', { degrade: { mode: 'shadow' } });
  for (const key of ['reviews', 'a/b', ODD_KEY, 'rehearsal']) await degrade(key, 100);
  await degrade('half', 50);
});

describe.each([
  ['the server', () => server.url, 30],
  ['the sidecar', () => sidecar.url, 60],
])('OpenFeature on %s', (name, baseUrl, percent) => {
  let client: Client;
  const post = (path: string, body: string, headers = {}) =>
    fetch(`${baseUrl()}/ofrep/v1/evaluate/flags${path}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...headers },
      body,
    });

  beforeAll(async () => {
    await OpenFeature.setProviderAndWait(
      name,
      new OFREPProvider({ baseUrl: baseUrl(), headers: [['authorization', `Bearer ${token}`]] }),
    );
    client = OpenFeature.getClient(name);
  });

  it('reads a switch as true while it is degraded', async () => {
    expect(await client.getBooleanDetails('reviews', false)).toMatchObject({ value: true, variant: 'degraded' });
    expect(await client.getBooleanValue('rehearsal', true)).toBe(false);
    expect(await client.getBooleanValue('a/b', false)).toBe(true);
    expect(await (await post(`/${encodeURIComponent(ODD_KEY)}`, '')).json()).toMatchObject({
      key: ODD_KEY,
      value: true,
    });
  });

  it('reads settings of each type, and one that shares its key with a rule', async () => {
    expect(await client.getNumberValue('pageSize', 0)).toBe(20);
    expect(await client.getStringValue('banner', '')).toBe('Sale');
    expect(await client.getObjectValue('theme', {})).toEqual({ dark: true });
    expect(await client.getNumberValue('setting:reviews', 0)).toBe(5);
  });

  it('puts each user in the cohort that the SDK does, by attribute or by targeting key', async () => {
    const each = (ask: (user: string) => Promise<boolean>) => Promise.all(USERS.map(ask));
    const bySdk = await each(
      async (userId) => (await sidecar.post('/v1/degraded', { key: 'half', attributes: { userId } })).degraded,
    );
    expect(new Set(bySdk).size).toBe(2);
    expect(await each((userId) => client.getBooleanValue('half', false, { userId, targetingKey: 'other' }))).toEqual(
      bySdk,
    );
    expect(await each((targetingKey) => client.getBooleanValue('half', false, { targetingKey }))).toEqual(bySdk);
  });

  it('puts a 64-bit id in the same cohort whether it comes as a number or as text', async () => {
    const ids = USERS.map((_, at) => String(1234567890123456789n + BigInt(at)));
    const valueFor = async (id: string) =>
      ((await (await post('/half', `{"context":{"userId":${id}}}`)).json()) as any).value;
    const asText = await Promise.all(ids.map((id) => valueFor(`"${id}"`)));
    expect(new Set(asText).size).toBe(2);
    expect(await Promise.all(ids.map(valueFor))).toEqual(asText);
  });

  it.each(['/pageSize', '/nothing'])("sends metadata with %s, which Java's provider needs", async (path) => {
    expect(await (await post(path, '{}')).json()).toHaveProperty('metadata', {});
  });

  it("names errors in OFREP's words", async () => {
    expect(await client.getBooleanDetails('constructor', true)).toMatchObject({
      value: true,
      errorCode: 'FLAG_NOT_FOUND',
    });
    expect(await (await post('/half', '{"context":')).json()).toMatchObject({ key: 'half', errorCode: 'PARSE_ERROR' });
    const invalid = await post('', '{"context":[]}');
    expect([invalid.status, await invalid.json()]).toMatchObject([400, { errorCode: 'INVALID_CONTEXT' }]);
  });

  it('evaluates all flags at once, and answers 304 until one changes', async () => {
    const context = '{"context":{"targetingKey":"ann"}}';
    const first = await post('', context);
    const { flags }: any = await first.json();
    expect(flags).toHaveLength(10);
    expect(flags).toContainEqual({ key: 'setting:reviews', value: 5, reason: 'STATIC', metadata: {} });
    const again = async () => (await post('', context, { 'if-none-match': first.headers.get('etag') })).status;
    expect(await again()).toBe(304);
    await degrade('half', percent);
    expect(await again()).toBe(200);
  });
});

it("gives the server's flags only to an SDK token, and only its own service's", async () => {
  const ask = (authorization: string) => server.request('POST', '/ofrep/v1/evaluate/flags', {}, { authorization });
  expect((await ask('')).status).toBe(401);
  expect((await ask(`Bearer ${server.adminToken}`)).status).toBe(403);
  expect((await ask(`Bearer ${await server.sdkToken('other')}`)).body).toEqual({ flags: [] });
});
