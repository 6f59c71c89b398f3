import { describe, expect, it, vi } from 'vitest';
import { advance, guarded, KEY, useFakeClock } from '../../test/guarded.js';
import { RejectedError } from '../index.js';

const errorWith = (fields) => Object.assign(new Error('no'), fields);
const refusing = (reason) => ({ status: 503, headers: { 'spillway-reason': reason } });

useFakeClock();

async function endWith(thrown, options = {}) {
  const { run, metrics } = guarded({ retry: { attempts: 2 }, breaker: { consecutiveFailures: 2, openFor: '1h' } });
  const call = vi.fn(() => Promise.reject(thrown));
  const answer = run(call, { isRetryable: () => true, ...options });
  await advance(1000);
  return { answer: await answer, tries: call.mock.calls.length, breaker: metrics().breaker, ...metrics().counts };
}

describe('a call that throws', () => {
  it.each([
    ['axios', errorWith({ response: { status: 404 } })],
    ['got', errorWith({ response: { statusCode: 400 } })],
    ['http-errors', errorWith({ status: 403 })],
    ['undici', errorWith({ statusCode: 409 })],
  ])('falls back from a 4xx in the manner of %s, and neither blames nor retries it', async (_name, thrown) => {
    expect(await endWith(thrown)).toMatchObject({ answer: 'error', tries: 1, breaker: 'closed', ok: 1, errors: 0 });
  });

  it.each([
    ['a nested key', new RejectedError('inner', 'open')],
    ['another service', errorWith({ response: refusing('degraded') })],
    ['a Response', new Response(null, refusing('limited'))],
  ])('is not blamed or retried for a refusal by %s, whatever isFailure says', async (_name, thrown) => {
    for (const options of [{}, { isFailure: () => true }]) {
      expect(await endWith(thrown, options)).toMatchObject({ answer: 'error', tries: 1, allowed: 1, ok: 0, errors: 0 });
    }
  });

  it.each([
    ['a 408', errorWith({ status: 408 }), {}],
    ['a 429', errorWith({ response: { status: 429 } }), {}],
    ['a 500', errorWith({ status: 500 }), {}],
    ['a nested timeout', new RejectedError('inner', 'timeout'), {}],
    ['a timeout in another service', errorWith({ response: refusing('timeout') }), {}],
    ['a 404 that the app calls a failure', errorWith({ status: 404 }), { isFailure: () => true }],
    ['an error whose getter throws', Object.defineProperty(new Error(), 'response', { get: () => JSON.parse('') }), {}],
  ])('counts %s against the dependency', async (_name, thrown, options) => {
    expect(await endWith(thrown, options)).toMatchObject({ tries: 2, breaker: 'open', errors: 2 });
  });
});

describe('Retry-After', () => {
  async function timesOfTries(header) {
    const { spillway } = guarded({ retry: { attempts: 2, backoff: '1ms', maxBackoff: '5s' } });
    const times: number[] = [];
    const call = () => (times.push(performance.now()), new Response(null, { headers: { 'Retry-After': header } }));
    void spillway.run(KEY, call, { isFailureResult: () => true, isRetryable: () => true });
    await advance(60_000);
    return times.map((time) => Math.round(time / 1000));
  }

  it.each([
    ['2', [0, 2]],
    ['Thu, 01 Jan 2026 00:00:03 GMT', [0, 3]],
    ['6', [0]],
    ['-1', [0, 0]],
    ['soon', [0, 0]],
  ])('of %s gives tries at %j s', async (header, seconds) => {
    vi.setSystemTime('2026-01-01T00:00:00Z');
    expect(await timesOfTries(header)).toEqual(seconds);
  });
});
