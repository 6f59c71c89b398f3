import { afterEach, describe, expect, it, vi } from 'vitest';
import { advance, guarded, hang, pending, useFakeClock } from '../../test/guarded.js';

useFakeClock();
afterEach(() => void vi.restoreAllMocks());

/** Time passes and no timer runs, so each is late by this much. */
function stall(ms) {
  const now = performance.now.bind(performance);
  const before = vi.isMockFunction(performance.now) ? vi.mocked(performance.now).getMockImplementation()! : now;
  vi.spyOn(performance, 'now').mockImplementation(() => before() + ms);
}

describe('a stall of the event loop', () => {
  it('takes nothing from the time that a dependency has to answer, and does not make it slow', async () => {
    const breaker = { slowCall: '200ms', slowCallRate: '50%', minCalls: 1 };
    const { run, metrics, report } = guarded({ timeout: '300ms', breaker });
    const { call, resolve } = pending();
    const answer = run(call);
    stall(5000);
    await advance(100);
    resolve('real');
    expect([await answer, metrics().breaker]).toEqual(['real', 'closed']);
    expect(report().keys[0].latencySumMs).toBe(5100);
  });

  it('leaves a call that really hangs to time out, and a slow one to count as slow', async () => {
    const breaker = { slowCall: '200ms', slowCallRate: '100%', minCalls: 2 };
    const { run, metrics } = guarded({ timeout: '300ms', breaker });
    const slow = pending();
    const answers = [run(hang), run(slow.call)];
    stall(5000);
    await advance(250);
    slow.resolve('real');
    await advance(60);
    expect([await Promise.all(answers), metrics().breaker]).toEqual([['timeout', 'real'], 'open']);
  });
});

it('lets in answers that arrived during a real stall before it gives up on a call or a place in a queue', async () => {
  vi.useRealTimers();
  const limits = [{ algorithm: 'concurrency', max: 1, queue: 1, maxWait: '5ms' }];
  const { run } = guarded({ timeout: '5ms', limits });
  await new Promise(setImmediate);
  const answers = [run(() => new Promise((resolve) => setImmediate(resolve, 'real'))), run()];
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
  expect(await Promise.all(answers)).toEqual(['real', 'ok']);
});
