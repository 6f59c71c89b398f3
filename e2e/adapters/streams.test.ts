// Slow clients, stalled bodies and broken responses count alike in every adapter and in the proxy.
import { once } from 'node:events';
import { request as send, type IncomingMessage, type ServerResponse } from 'node:http';
import { PassThrough, pipeline, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Rule } from '@spillway/sdk';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { ADAPTERS, behindProxy, type Serve } from './inbound.js';

// The idle deadline counts intervals. Sockets and the rule's timeout stay real.
beforeEach(() => void vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] }));
afterEach(() => void vi.useRealTimers());

/** Time passes only when the test says so. */
function stopClock() {
  vi.useRealTimers();
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'performance'] });
}

const passSeconds = (seconds: number) => void vi.advanceTimersByTime(seconds * 1000);
const WITH_TIMEOUT: Rule = { timeout: '1h' };
const NOTHING_COUNTED = { inFlight: 0, counts: { ok: 0, errors: 0, timeouts: 0 } };
const CHUNK = Buffer.alloc(64 * 1024);
const endless = () =>
  new Readable({
    read() {
      this.push(CHUNK);
    },
  });

/** Opens one request, and hands both of its ends to the test. */
async function open(serve: Serve, rule: Rule, { isUpload = false } = {}) {
  let arrive!: (ends: [IncomingMessage, ServerResponse]) => void;
  const arrived = new Promise<[IncomingMessage, ServerResponse]>((resolve) => (arrive = resolve));
  const { spillway, url } = await serve(rule, (...ends) => arrive(ends));
  const latencies: number[] = [];
  spillway.on('call', ({ latencyMs }) => latencies.push(latencyMs));
  const headers = isUpload ? { 'content-type': 'application/octet-stream' } : {};
  const client = send(url, { method: isUpload ? 'POST' : 'GET', headers, agent: false }).on('error', () => undefined);
  onTestFinished(() => void client.destroy());
  const answered = new Promise<IncomingMessage>((resolve) => client.on('response', resolve));
  if (isUpload) client.write('first');
  else client.end();
  const [request, response] = await arrived;
  const metrics = () => spillway.metrics().keys[0]!;
  /** Time passes in steps, so that the kernel's buffers can fill in between. */
  const passUntilFree = () => expect.poll(() => (passSeconds(20), metrics().inFlight)).toBe(0);
  return { client, answered, request, response, metrics, latencies, passUntilFree };
}

describe.each([...ADAPTERS, ['the proxy', behindProxy] as [string, Serve]])('%s', (_name, serve) => {
  it("measures latency from the request's end to the response's headers", async () => {
    stopClock();
    const { client, answered, request, response, latencies } = await open(serve, WITH_TIMEOUT, { isUpload: true });
    const body = text(request);
    passSeconds(9);
    client.end('last');
    await body;
    passSeconds(2);
    response.write('first');
    const reply = await answered;
    passSeconds(9);
    response.end();
    await text(reply);
    await expect.poll(() => latencies).toEqual([2000]);
  });

  it('neither times out nor calls slow a request that waited through a stall of the event loop', async () => {
    stopClock();
    const rule: Rule = { timeout: '100ms', breaker: { slowCall: '80ms', slowCallRate: '50%', minCalls: 1 } };
    const { answered, response, metrics, latencies } = await open(serve, rule);
    // The clock moves and no `setTimeout` runs, as in a stall.
    passSeconds(5);
    await sleep(150);
    response.end();
    expect((await answered).statusCode).toBe(200);
    await expect.poll(() => latencies).toEqual([5000]);
    expect(metrics().breaker).toBe('closed');
  });

  it("starts the timeout at the request's end", async () => {
    const { client, answered, request, metrics } = await open(serve, { timeout: '10ms' }, { isUpload: true });
    request.resume();
    await sleep(50);
    expect(metrics()).toMatchObject({ inFlight: 1, counts: { timeouts: 0 } });
    client.end();
    expect((await answered).statusCode).toBe(504);
    expect(metrics().counts.timeouts).toBe(1);
  });

  it('times out a handler that does not read a large upload', async () => {
    const { client, metrics } = await open(serve, { timeout: '100ms' }, { isUpload: true });
    endless().pipe(client);
    await expect.poll(() => metrics().counts.timeouts).toBe(1);
  });

  it('cuts off a client that stops sending, and counts nothing', async () => {
    const { client, request, metrics } = await open(serve, WITH_TIMEOUT, { isUpload: true });
    request.resume();
    passSeconds(29);
    expect(metrics().inFlight).toBe(1);
    passSeconds(3);
    expect(metrics()).toMatchObject(NOTHING_COUNTED);
    await expect.poll(() => client.destroyed).toBe(true);
  });

  it('cuts off a client that stops reading, closes the source, and counts nothing', async () => {
    const { answered, response, metrics, passUntilFree } = await open(serve, WITH_TIMEOUT);
    const source = endless();
    pipeline(source, response, () => undefined);
    await answered;
    await passUntilFree();
    expect(metrics()).toMatchObject(NOTHING_COUNTED);
    await expect.poll(() => source.closed).toBe(true);
  });

  it('frees the slot of a paused download and lets it go on, if the rule has no timeout', async () => {
    const { answered, response, metrics, passUntilFree } = await open(serve, {});
    const size = 32 * 1024 * 1024;
    response.end(Buffer.alloc(size));
    const reply = await answered;
    await passUntilFree();
    expect(metrics().counts).toMatchObject({ errors: 0, timeouts: 0 });
    expect((await text(reply)).length).toBe(size);
  });

  it('keeps a slow download going, though it is one large write', async () => {
    const { answered, response, metrics } = await open(serve, WITH_TIMEOUT);
    response.end(Buffer.alloc(64 * 1024 * 1024));
    for await (const chunk of await answered) vi.advanceTimersByTime(chunk.length / 512);
    await expect.poll(() => metrics().counts.ok).toBe(1);
  });

  it.each([
    [30, { 'content-length': 100 }],
    [60, {}],
  ])('counts a body that hangs for %i s as a timeout, with the headers %o', async (seconds, headers) => {
    const { answered, response, metrics } = await open(serve, WITH_TIMEOUT);
    response.writeHead(200, headers).write('x');
    const reply = await answered;
    passSeconds(seconds - 1);
    expect(metrics().inFlight).toBe(1);
    passSeconds(3);
    expect(metrics()).toMatchObject({ inFlight: 0, counts: { timeouts: 1, errors: 0 } });
    await expect(text(reply)).rejects.toThrow('aborted');
  });

  it.each([
    ['a quiet event stream', { 'Content-Type': 'text/event-stream' }, 90],
    ['an event stream whose headers are a list', ['Content-Type', 'text/event-stream'], 90],
    ['a feed with a heartbeat', { 'content-type': 'application/x-ndjson' }, 45],
  ])('keeps %s open', async (_kind, headers, quietSeconds) => {
    const { answered, response, metrics } = await open(serve, WITH_TIMEOUT);
    response.writeHead(200, headers).write('\n');
    const reply = await answered;
    for (let beat = 0; beat < 3; beat++) {
      await once(reply, 'data');
      passSeconds(quietSeconds);
      response.write('\n');
    }
    response.end();
    await expect.poll(metrics).toMatchObject({ inFlight: 0, counts: { ok: 1, timeouts: 0 } });
  });

  const failing = (response: ServerResponse) => {
    const error = Object.assign(new Error('read ECONNRESET'), { code: 'ECONNRESET' });
    pipeline(new PassThrough().destroy(error), response, () => undefined);
  };
  describe.each(['before', 'after'])('%s the headers', (when) => {
    async function begin() {
      const opened = await open(serve, {});
      if (when === 'after') await Promise.all([opened.response.write('half'), opened.answered]);
      return opened;
    }

    it.each([
      ['a source that fails', failing],
      ['a destroyed socket', (response: ServerResponse) => response.socket!.destroy()],
    ])('counts %s as a failure, and frees the slot', async (_cause, breakIt) => {
      const { response, metrics } = await begin();
      breakIt(response);
      await expect.poll(metrics).toMatchObject({ inFlight: 0, counts: { errors: 1 } });
    });

    it.each(['destroy', 'resetAndDestroy'] as const)('counts nothing if the client leaves by %s', async (leave) => {
      const { client, response, metrics } = await begin();
      const source = new PassThrough();
      pipeline(source, response, () => undefined);
      client.socket![leave]();
      await expect.poll(metrics).toMatchObject(NOTHING_COUNTED);
      await expect.poll(() => source.closed).toBe(true);
    });
  });

  it.each([
    ['degraded', 0],
    ['open', 0],
    ['error', 1],
  ])('counts a 503 with the Spillway-Reason %s as %i failures', async (reason, errors) => {
    const { response, metrics } = await open(serve, {});
    response.writeHead(503, { 'Spillway-Reason': reason }).end();
    await expect.poll(metrics).toMatchObject({ inFlight: 0, counts: { ok: 0, errors } });
  });
});

describe.each(ADAPTERS)('%s, after a timeout', (_name, serve) => {
  it('reads a piped chain to its end, and frees the slot', async () => {
    const { answered, response, metrics } = await open(serve, { timeout: '10ms' });
    await text(await answered);
    expect(metrics().inFlight).toBe(1);
    const source = Readable.from(Array(20).fill(CHUNK));
    source.pipe(new PassThrough()).pipe(response);
    await expect.poll(() => [source.closed, metrics().inFlight]).toEqual([true, 0]);
  });

  it('lets a handler that waits for drain finish', async () => {
    const { answered, response, metrics } = await open(serve, { timeout: '10ms' });
    await text(await answered);
    for (let count = 0; count < 3; count++) if (!response.write(CHUNK)) await once(response, 'drain');
    await new Promise<void>((resolve) => response.end(resolve));
    expect(metrics()).toMatchObject({ inFlight: 0, counts: { timeouts: 1, ok: 0 } });
  });
});
