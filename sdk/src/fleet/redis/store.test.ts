import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { redisDeadlinesIn } from './deadlines.js';
import { RedisStore } from './store.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** A store with the real deadlines, on a Redis that answers after `delayMs`. */
function storeAnsweringIn(delayMs, status = 'ready') {
  const answer = () => new Promise((resolve) => setTimeout(resolve, delayMs, [1]));
  const ignore = () => undefined;
  const client = { status, evalsha: answer, eval: answer, on: ignore, off: ignore };
  return new RedisStore(client, redisDeadlinesIn({}), () => ['production', 'shop'], ignore);
}

it.each([
  [74, [1], undefined],
  [80, undefined, 'no answer in 75 ms'],
])('waits 75 ms for Redis, which answers in %i', async (delayMs, answer, fault) => {
  const store = storeAnsweringIn(delayMs);
  const [run, probe] = [store.run('key', []), store.probe('key')];
  await vi.runAllTimersAsync();
  expect([await run, await probe, store.fault]).toEqual([answer, answer !== undefined, fault]);
});

it('is ready after two seconds without a connection', async () => {
  const ready = vi.fn();
  void storeAnsweringIn(0, 'connecting').ready().then(ready);
  await vi.advanceTimersByTimeAsync(1999);
  expect(ready).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(100);
  expect(ready).toHaveBeenCalled();
});
