import { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import express from 'express';
import fastify from 'fastify';
import serverless from 'serverless-http';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Gate, listen } from '../../../test/http.js';
import { TestSpillway } from '../../testing/index.js';
import { guard } from '../express/index.js';
import * as onFastify from '../fastify.js';
import { nodeExchange } from './exchange.js';
import { checkRequest, guardRequest } from './guard-request.js';

const done = (_request: unknown, response: any) => void response.end('ok');
const KEY = 'GET /orders';
const twoInTurn = { limits: [{ rate: '2/h' }, { algorithm: 'concurrency', max: 1 }] } as any;

async function statusesOf(count: number, ask: () => Promise<any>) {
  const statuses = [];
  while (statuses.length < count) statuses.push(await ask().then((reply) => reply.statusCode ?? reply.status));
  return statuses;
}

describe('on Lambda', () => {
  it.each([
    ['Express', (spillway) => express().use(guard(spillway)).get('/orders', done)],
    [
      'Fastify',
      (spillway) =>
        fastify()
          .register(onFastify.spillwayPlugin, { spillway })
          .get('/orders', () => 'ok'),
    ],
  ])('%s is limited under serverless-http, and frees its slots', async (_name, appOn) => {
    const spillway = new TestSpillway({ rules: { [KEY]: { timeout: '1m', ...twoInTurn } } });
    const handler = serverless(appOn(spillway) as any);
    const event = { httpMethod: 'GET', path: '/orders', requestContext: { identity: { sourceIp: '192.0.2.1' } } };
    expect(await statusesOf(3, () => handler(event, {}))).toEqual([200, 200, 429]);
    expect(spillway.counts(KEY)).toMatchObject({ ok: 2, errors: 0 });
  });

  it('serves a request whose socket is a plain object', async () => {
    const spillway = new TestSpillway();
    const request = new IncomingMessage({ remoteAddress: '192.0.2.1', readable: true, destroy() {} } as any);
    const response = new ServerResponse(Object.assign(request, { method: 'GET', url: '/orders', complete: true }));
    express().get('/orders', guard(spillway), done)(request, response);
    await expect.poll(() => response.writableEnded).toBe(true);
    expect(response.statusCode).toBe(200);
  });
});

describe('a request with two guards', () => {
  it.each([[undefined], [KEY]])('counts once in Express, with the key %s', async (key) => {
    const spillway = new TestSpillway({ rules: { [KEY]: twoInTurn } });
    const url = await listen(express().use(guard(spillway, { key })).get('/orders', guard(spillway), done));
    expect(await statusesOf(3, () => fetch(`${url}/orders`))).toEqual([200, 200, 429]);
    expect(spillway.counts(KEY)).toMatchObject({ ok: 2, limited: 1 });
  });

  it('counts once in Fastify', async () => {
    const spillway = new TestSpillway({ rules: { [KEY]: twoInTurn } });
    const app = fastify().register(onFastify.spillwayPlugin, { spillway });
    app.get('/orders', { preHandler: onFastify.guard(spillway) }, () => 'ok');
    expect(await statusesOf(3, () => app.inject('/orders'))).toEqual([200, 200, 429]);
  });

  it('spends once and is still followed, if the first guard only checks', async () => {
    const spillway = new TestSpillway({ rules: { [KEY]: twoInTurn } });
    const url = await listen(async (request, response) => {
      const arrival = { request, exchange: nodeExchange(request, response), ip: undefined, defaultKey: () => KEY };
      const answer = (await checkRequest(spillway, arrival, {})) ?? (await guardRequest(spillway, arrival, {}));
      response.writeHead(answer?.status ?? 200).end();
    });
    expect(await statusesOf(3, () => fetch(url))).toEqual([200, 200, 429]);
    expect(spillway.counts(KEY).ok).toBe(2);
  });

  it("uses the options of an Express route's guard over the app's", async () => {
    const limits = [
      { rate: '4/h', by: 'user' },
      { rate: '9/h', by: 'tenant' },
    ];
    const spillway = new TestSpillway({ rules: { [KEY]: { limits } } });
    const app = express().use(guard(spillway, { cost: 1, attributes: () => ({ tenant: 'shop' }) }));
    app.use((request: any, _response, next) => next(void (request.user = request.query.user)));
    const own = guard(spillway, { cost: 4, attributes: (request: any) => ({ user: request.user }) });
    app.route('/orders').get(own, done).post(done);
    const url = `${await listen(app)}/orders`;
    const users = ['ann', 'ann', 'bo'];
    expect(await statusesOf(3, () => fetch(`${url}?user=${users.shift()}`))).toEqual([200, 429, 200]);
    expect(spillway.counts(KEY).missingBy).toBe(0);
    spillway.degrade('POST /orders');
    expect((await fetch(url, { method: 'POST' })).status).toBe(503);
  });

  it('counts under each of two keys', async () => {
    const spillway = new TestSpillway();
    const url = await listen(express().use(guard(spillway, 'site')).get('/orders', guard(spillway), done));
    await fetch(`${url}/orders`);
    await expect.poll(() => ['site', KEY].map((key) => spillway.counts(key).ok)).toEqual([1, 1]);
  });
});

describe('a preflight', () => {
  const preflight = {
    method: 'OPTIONS',
    headers: { origin: 'https://a.example', 'access-control-request-method': 'PUT' },
  };

  it("passes a key that is switched off, and is not given to the app's functions", async () => {
    const spillway = new TestSpillway().degrade('login');
    const attributes = (request: any) => ({ user: request.headers.authorization.trim() });
    const url = await listen(express().use(guard(spillway, { key: 'login', attributes }), done));
    expect((await fetch(url, preflight)).status).toBe(200);
    expect((await fetch(url, { method: 'OPTIONS', headers: { authorization: 'ann' } })).status).toBe(503);
    spillway.limit('preflight');
    expect((await fetch(url, preflight)).status).toBe(429);
  });

  it('keeps the key of a route for OPTIONS', async () => {
    const spillway = new TestSpillway().limit('OPTIONS /orders').limit('unmatched');
    const url = await listen(express().use(guard(spillway)).options('/orders', done).use(done));
    expect([(await fetch(`${url}/orders`, preflight)).status, (await fetch(url, preflight)).status]).toEqual([
      429, 200,
    ]);
  });
});

describe("Fastify's streams", () => {
  async function serve(rule: object, handler: () => unknown) {
    const spillway = new TestSpillway({ rules: { [KEY]: rule } });
    const app = fastify({ forceCloseConnections: true }).register(onFastify.spillwayPlugin, { spillway });
    app.addHook('onSend', () => new Promise((resolve) => setImmediate(resolve)));
    app.get('/orders', async () => handler());
    onTestFinished(() => app.close());
    return { spillway, url: `${await app.listen({ host: '127.0.0.1', port: 0 })}/orders` };
  }

  it.each([
    ['Node stream', (source) => source],
    ['web stream', (source) => Readable.toWeb(source)],
    ['Response', (source) => new Response(Readable.toWeb(source) as any)],
  ])('closes a %s that is returned after the timeout', async (_kind, wrap) => {
    const gate = new Gate();
    const source = new Readable({ read() {} });
    const { spillway, url } = await serve({ timeout: '20ms' }, () => gate.pass().then(() => wrap(source)));
    expect((await fetch(url)).status).toBe(504);
    expect(spillway.metrics().keys[0]!.inFlight).toBe(1);
    gate.open();
    await expect.poll(() => [source.closed, spillway.metrics().keys[0]!.inFlight]).toEqual([true, 0]);
  });

  it('counts one that fails after its first bytes', async () => {
    const source = new Readable({ read() {} });
    source.push('half');
    const { spillway, url } = await serve({}, () => source);
    await fetch(url);
    source.destroy(new Error('down'));
    await expect.poll(() => spillway.counts(KEY).errors).toBe(1);
  });
});
