// Requests share an HTTP/2 connection, so its state says little about any one of them.
import { once } from 'node:events';
import { connect } from 'node:http2';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import fastify from 'fastify';
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { TestSpillway } from '../../testing/index.js';
import { spillwayPlugin } from '../fastify.js';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] }));
afterEach(() => void vi.useRealTimers());

const NOTHING_COUNTED = { inFlight: 0, counts: { ok: 0, errors: 0, timeouts: 0 } };

async function open(timeout: string, answer: unknown, method = 'GET') {
  const spillway = new TestSpillway({ rules: { [`${method} /`]: { timeout } as any } });
  const app = fastify({ http2: true }).register(spillwayPlugin, { spillway });
  app.all('/', async () => answer).get('/other', () => 'ok');
  const session = connect(await app.listen({ host: '127.0.0.1', port: 0 }));
  onTestFinished(() => (session.destroy(), app.close()));
  const client = session.request({ ':path': '/', ':method': method, 'content-type': 'text/plain' });
  client.on('error', () => undefined);
  /** Another request keeps the connection busy meanwhile. */
  async function passSeconds(seconds: number) {
    for (let passed = 0; passed < seconds; passed += 10) {
      await text(session.request({ ':path': '/other' }));
      vi.advanceTimersByTime(10_000);
    }
  }
  const metrics = () => spillway.metrics().keys.find(({ key }) => key === `${method} /`)!;
  return { client, passSeconds, metrics };
}

async function openFeed() {
  const source = new PassThrough();
  source.write('first');
  const opened = await open('1h', source);
  await once(opened.client, 'data');
  return { ...opened, source };
}

it.each(['GET', 'POST'])('times out a %s', async (method) => {
  const { client } = await open('10ms', new Promise(() => undefined), method);
  if (method === 'POST') client.end('body');
  expect((await once(client, 'response'))[0][':status']).toBe(504);
});

it('keeps a feed that moves, and counts one that hangs as a timeout', async () => {
  const { client, source, passSeconds, metrics } = await openFeed();
  for (let beat = 0; beat < 2; beat++) {
    await passSeconds(50);
    source.write('more');
    await once(client, 'data');
  }
  expect(metrics().inFlight).toBe(1);
  await passSeconds(70);
  expect(metrics()).toMatchObject({ inFlight: 0, counts: { timeouts: 1 } });
  await expect.poll(() => source.closed).toBe(true);
});

it('frees the slot of an upload that stops', async () => {
  const { client, passSeconds, metrics } = await open('1h', 'ok', 'POST');
  client.write('first');
  await passSeconds(60);
  expect(metrics()).toMatchObject(NOTHING_COUNTED);
});

it('counts a source that fails', async () => {
  const { source, metrics } = await openFeed();
  source.destroy(new Error('down'));
  await expect.poll(metrics).toMatchObject({ inFlight: 0, counts: { errors: 1 } });
});

it('counts nothing if the client cancels', async () => {
  const { client, metrics } = await openFeed();
  client.destroy();
  await expect.poll(metrics).toMatchObject(NOTHING_COUNTED);
});
