import { once } from 'node:events';
import { createServer, request, type RequestListener } from 'node:http';
import { connect, type AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Rule } from '@spillway/sdk';
import { expect, it, onTestFinished } from 'vitest';
import { send, sidecarOn } from '../../test/sidecar.js';
import { parseHeaderAttribute, parseRoute, parseUpstream, type SidecarOptions } from '../index.js';

const echo: RequestListener = async (incoming, response) => {
  const { method, url, headers } = incoming;
  response
    .setHeader('set-cookie', ['a=1', 'b=2'])
    .end(JSON.stringify({ method, url, headers, body: await text(incoming) }));
};

async function setUp(rule: Rule, listener = echo, options: Partial<SidecarOptions> = {}) {
  const app = createServer({ maxHeaderSize: 64_000 }, listener).listen(0, '127.0.0.1');
  await once(app, 'listening');
  const upstream = parseUpstream(`http://127.0.0.1:${(app.address() as AddressInfo).port}`);
  const proxy = { upstream, host: '127.0.0.1', port: 0 };
  const sidecar = await sidecarOn({ app: rule }, { proxy, routes: [parseRoute('/*=app')], ...options });
  onTestFinished(() => app.close().closeAllConnections());
  return { ...sidecar, app, url: sidecar.proxyUrl!, metrics: () => sidecar.metricsOf('app') };
}

it('passes a request and its response through unchanged, but for hop-by-hop headers', async () => {
  const { url } = await setUp({ limits: [{ name: 'api', rate: '2/d' }] });
  const headers = {
    host: 'shop.example',
    'x-id': '7',
    connection: 'x-hop, content-length',
    'x-hop': '1',
    'content-length': 4,
  };
  const reply = await send(url, { method: 'DELETE', path: '/a/../b%2F?q=1', headers }, 'body');
  const seen = JSON.parse(reply.body);
  expect(seen).toMatchObject({
    method: 'DELETE',
    url: '/a/../b%2F?q=1',
    body: 'body',
    headers: { host: 'shop.example', 'x-id': '7' },
  });
  expect(seen.headers).not.toHaveProperty('x-hop');
  expect(reply.headers).toMatchObject({ 'set-cookie': ['a=1', 'b=2'], ratelimit: '"api";r=1;t=43200' });
});

it("passes headers past Node's own limit both ways", async () => {
  const cookie = `a=${'x'.repeat(30_000)}`;
  const { url } = await setUp({}, ({ headers }, response) => response.setHeader('x-seen', headers.cookie!).end());
  const reply = await send(url, { headers: { cookie }, maxHeaderSize: 64_000 });
  expect(reply.headers['x-seen']).toBe(cookie);
});

it.each([
  ['a length', 'Content-Length: 2', 'ok'],
  ['chunks', 'Transfer-Encoding: chunked', '2\r\nok\r\n0\r\n\r\n'],
  ['no body', 'Content-Length: 0', ''],
])("passes a file's name byte for byte, both ways, with %s", async (_, framing, body) => {
  const disposition = Buffer.from('attachment; filename="对账单é.csv"').toString('latin1');
  const messageOf = (first, name) => `${first}\r\nHost: a\r\n${framing}\r\nContent-Disposition: ${name}\r\n\r\n${body}`;
  const { url } = await setUp({}, ({ socket, headers }) => {
    socket.end(messageOf('HTTP/1.1 200 OK', headers['content-disposition']), 'latin1');
  });
  const client = connect(Number(new URL(url).port), '127.0.0.1').setEncoding('latin1');
  client.write(messageOf('PUT / HTTP/1.1\r\nExpect: 100-continue\r\nConnection: close', disposition), 'latin1');
  expect((await client.toArray()).join('')).toContain(`content-disposition: ${disposition}\r\n`);
});

it('answers 502 to a response that HTTP does not allow, and goes on', async () => {
  const heads = ['HTTP/1.1 099 Odd', 'HTTP/1.1 200 OK\r\nX-Odd: \x7f', 'HTTP/1.1 200 OK'];
  const { url } = await setUp({}, ({ socket }) => socket.end(`${heads.shift()}\r\nConnection: close\r\n\r\n`));
  expect([await send(url), await send(url), await send(url)].map(({ status }) => status)).toEqual([502, 502, 200]);
});

it('forwards only to its upstream, whatever host a request names', async () => {
  const other = await setUp({});
  const { url } = await setUp({});
  const { host } = new URL(other.url);
  expect((await send(url, { path: `http://${host}/` })).status).toBe(400);
  expect(JSON.parse((await send(url, { path: `//${host}/`, headers: { host } })).body).url).toBe(`//${host}/`);
  await expect(send(url, { method: 'CONNECT', path: host })).rejects.toThrow('socket hang up');
  expect(other.metrics().counts.ok).toBe(0);
});

it('streams both ways before either side has ended', async () => {
  const { url, metrics } = await setUp({}, (incoming, response) => void incoming.pipe(response));
  const outgoing = request(url, { method: 'POST', agent: false });
  outgoing.write('first');
  const [response] = await once(outgoing, 'response');
  expect(String((await once(response, 'data'))[0])).toBe('first');
  outgoing.end('second');
  expect(await text(response)).toBe('second');
  await expect.poll(metrics).toMatchObject({ inFlight: 0, counts: { ok: 1 } });
});

it('limits by a header, and by the address that a trusted proxy alone may name', async () => {
  const attributes = [parseHeaderAttribute('user=X-User')];
  const byUser = await setUp({ limits: [{ rate: '1/h', by: 'user' }] }, echo, { attributes });
  const byIp = { limits: [{ rate: '1/h', by: 'ip' }] };
  const [direct, behind] = [await setUp(byIp), await setUp(byIp, echo, { trustProxy: ['loopback'] })];
  const statuses = async (url: string, name: string, values: string[]) => {
    const replies = [];
    for (const value of values) replies.push(await send(url, { headers: { [name]: value } }));
    return [...replies.map(({ status }) => status), JSON.parse(replies[0]!.body).headers['x-forwarded-for']];
  };
  const clients = ['192.0.2.1', '192.0.2.2', '198.51.100.1, 192.0.2.1'];
  expect(await statuses(byUser.url, 'x-user', ['ann', 'bo', 'ann'])).toEqual([200, 200, 429, '127.0.0.1']);
  expect(await statuses(direct.url, 'x-forwarded-for', clients)).toEqual([200, 429, 429, '127.0.0.1']);
  expect(await statuses(behind.url, 'x-forwarded-for', clients)).toEqual([200, 200, 429, '192.0.2.1, 127.0.0.1']);
});

it('gives a client one quota however it and the trusted hops are written', async () => {
  const byIp = { limits: [{ rate: '1/h', by: 'ip' }] };
  const chained = await setUp(byIp, echo, { trustProxy: ['loopback', '10.0.0.0/8', 'fe80::/10'] });
  const named = await setUp(byIp, echo, { attributes: [parseHeaderAttribute('ip=X-Real-IP')] });
  const statuses = [];
  for (const hop of ['10.0.0.5:40001', '[FE80::1%br-0]:2', '::ffff:10.0.0.5:3', '[::1]']) {
    const client = `192.0.2.${statuses.length}`;
    for (const chain of [`${client}:7, ${hop}`, client])
      statuses.push((await send(chained.url, { headers: { 'x-forwarded-for': chain } })).status);
  }
  for (const client of ['[2001:DB8::1]:1', '2001:db8::2'])
    statuses.push((await send(named.url, { headers: { 'x-real-ip': client } })).status);
  expect(statuses).toEqual(Array(5).fill([200, 429]).flat());
});

it('takes the last hop that is not trusted from a Forwarded header that it is told to read', async () => {
  const options = { attributes: [parseHeaderAttribute('ip=Forwarded')], trustProxy: ['10.0.0.0/8'] };
  const { url } = await setUp({ limits: [{ rate: '1/h', by: 'ip' }] }, echo, options);
  const statuses = [];
  for (const forwarded of ['for=192.0.2.1', 'for=192.0.2.2, for="192.0.2.1:7", for=10.0.0.5', 'for=192.0.2.2'])
    statuses.push((await send(url, { headers: { forwarded } })).status);
  expect(statuses).toEqual([200, 429, 200]);
});

it('counts a preflight under its own key, unless a route names OPTIONS', async () => {
  const routes = ['OPTIONS /own=own', '/*=app'].map(parseRoute);
  const { url, metricsOf } = await setUp({ limits: [{ rate: '1/h' }] }, echo, { routes });
  const headers = { origin: 'https://shop.example', 'access-control-request-method': 'POST' };
  for (const path of ['/login', '/own']) await send(url + path, { method: 'OPTIONS', headers });
  expect((await send(`${url}/login`, { method: 'POST' })).status).toBe(200);
  await expect.poll(() => ['preflight', 'own', 'app'].map((key) => metricsOf(key).counts.ok)).toEqual([1, 1, 1]);
});

it('opens the breaker on a 500, a cut body and a dead upstream', async () => {
  const { url, app } = await setUp({ breaker: { consecutiveFailures: 3, openFor: '1h' } }, (incoming, response) => {
    if (incoming.url === '/500') response.writeHead(500).end('own error');
    else response.write('half', () => response.destroy());
  });
  expect(await send(`${url}/500`)).toMatchObject({ status: 500, body: 'own error' });
  await expect(send(`${url}/cut`)).rejects.toThrow();
  app.close().closeAllConnections();
  expect((await send(url)).status).toBe(502);
  expect(await send(url)).toMatchObject({ status: 503, headers: { 'spillway-reason': 'open' } });
});

it("times out with the operator's value, and sends the page while degraded", async () => {
  const fallback = { value: { items: [] }, page: { body: 'Back soon' } };
  const { url, spillway, metrics } = await setUp({ timeout: '30ms', fallback }, () => undefined);
  expect(await send(url)).toMatchObject({
    status: 200,
    body: '{"items":[]}',
    headers: { 'spillway-reason': 'timeout' },
  });
  expect(metrics()).toMatchObject({ inFlight: 0, counts: { timeouts: 1, errors: 0 } });
  spillway.force('app', 'degraded');
  expect(await send(url)).toMatchObject({ status: 503, body: 'Back soon' });
});

it("does not count a client that hangs up, or sends slowly, as the upstream's failure", async () => {
  let closed = 0;
  const { url, app, metrics } = await setUp(
    { timeout: '10ms' },
    (incoming) => void incoming.on('close', () => closed++),
  );
  const slow = request(url, { method: 'POST', agent: false }).on('error', () => undefined);
  slow.write('start');
  await once(app, 'request');
  // This one is sent whole and later, so its timeout shows that the slow one's has passed.
  expect((await send(url)).status).toBe(504);
  slow.destroy();
  await expect.poll(() => closed).toBeGreaterThan(0);
  await expect.poll(metrics).toMatchObject({ inFlight: 0, counts: { timeouts: 1, errors: 0 } });
});

it('sends a GET again, and never a POST, if the upstream closes a reused connection under it', async () => {
  const used = new WeakSet();
  const { url } = await setUp({}, ({ socket }, response) => {
    if (used.has(socket)) return void socket.destroy();
    used.add(socket);
    response.end();
  });
  const statuses = [await send(url), await send(url), await send(url, { method: 'POST' }, 'pay')];
  expect(statuses.map(({ status }) => status)).toEqual([200, 200, 502]);
});

it("guards a WebSocket's handshake and then carries it", async () => {
  const { url, app } = await setUp({ limits: [{ rate: '1/h' }] });
  app.on('upgrade', (_request, socket) => {
    socket.write('HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\nhello ');
    socket.on('error', () => undefined).pipe(socket);
  });
  const headers = { connection: 'Upgrade', upgrade: 'websocket' };
  const [, socket, head] = await once(request(url, { headers, agent: false }).end(), 'upgrade');
  expect(String(head) + (await text(socket.end('again')))).toBe('hello again');
  expect((await send(url, { headers })).status).toBe(429);
});

it('serves a request that offers h2c, with its body', async () => {
  const { url } = await setUp({});
  const socket = connect(Number(new URL(url).port), '127.0.0.1');
  socket.write(
    'POST / HTTP/1.1\r\nhost: a\r\nconnection: Upgrade, close\r\nupgrade: h2c\r\ncontent-length: 3\r\n\r\npay',
  );
  expect(await text(socket)).toContain('"body":"pay"');
});
