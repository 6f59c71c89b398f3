import { afterEach, expect, it, vi } from 'vitest';
import { log } from './log.js';
import { Ticker } from './ticker.js';

afterEach(() => vi.restoreAllMocks());

it('says each minute that work is still failing, and once that it has recovered', async () => {
  const clock = vi.spyOn(performance, 'now');
  const [error, info] = (['error', 'info'] as const).map((level) => vi.spyOn(log, level).mockReturnValue());
  const ticker = new Ticker();
  for (let second = 0; second <= 150; second++) {
    clock.mockReturnValue(second * 1000);
    await ticker.once('work', () => Promise.reject(new Error(`at ${second}`)));
  }
  await ticker.once('work', () => undefined);
  await ticker.once('work', () => undefined);
  expect(error.mock.calls.map(([{ failures, err }]: any) => `${failures} ${err.message}`)).toEqual([
    '1 at 0',
    '61 at 60',
    '121 at 120',
  ]);
  expect(ticker.failedRuns).toBe(151);
  expect(info.mock.calls).toEqual([[{ work: 'work', failures: 151 }, 'background work recovered']]);
});

it('counts the failure of a part against its loop, and shows how late the loop is', async () => {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
  vi.spyOn(log, 'error').mockReturnValue();
  const ticker = new Ticker();
  ticker.every('run timers', 60_000, () => undefined);
  await ticker.once('run timers in staging', () => Promise.reject(new Error('no')), 'run timers');
  await ticker.once('other work', () => Promise.reject(new Error('no')));
  expect(ticker.loops()).toEqual([{ name: 'run timers', failures: 1, lagMs: 0 }]);
  clock.mockReturnValue(65_000);
  expect(ticker.loops()).toMatchObject([{ lagMs: 5000 }]);
  await ticker.onModuleDestroy();
});
