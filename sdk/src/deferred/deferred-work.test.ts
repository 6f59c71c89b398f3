import { expect, it, vi } from 'vitest';
import { advance, hang, standalone, useFakeClock } from '../../test/guarded.js';
import { DeferredWork } from './deferred-work.js';

useFakeClock();

/** A table with one item, which is handed over after `takeMs`, and whose hold is never renewed. */
function workerOn({ takeMs }) {
  const items = [{ id: 'order', attempts: 1, work: '{}' }];
  const query = async (text) => {
    if (text.includes('holder = $3')) await hang();
    if (!text.includes('SKIP LOCKED')) return { rows: [] };
    await new Promise((resolve) => setTimeout(resolve, takeMs));
    return { rows: items.splice(0) };
  };
  const replay = vi.fn<(payload, context) => unknown>(hang);
  return { replay, work: new DeferredWork(standalone().spillway, { key: 'points', database: { query }, replay }) };
}

/** A table that always has another item. */
const endless = {
  query: async (text) => ({ rows: text.includes('SKIP LOCKED') ? [{ id: 'next', attempts: 1, work: '{}' }] : [] }),
};

it('adds few calls to a dependency that is failing, and is back at its rate once that answers', async () => {
  const replay = vi.fn<() => unknown>(() => Promise.reject(new Error('down')));
  const work = new DeferredWork(standalone().spillway, { key: 'points', database: endless, replay });
  await work.start();
  await advance(60_000);
  // Seven while the pauses double, then one each 5 s. At its rate it would have made 600.
  expect(replay).toHaveBeenCalledTimes(17);

  replay.mockImplementation(() => undefined);
  await advance(5000);
  replay.mockClear();
  await advance(10_000);
  expect(replay).toHaveBeenCalledTimes(100);
  await work.stop();
});

it('keeps its rate past items that fail alone', async () => {
  const replay = vi.fn(() => replay.mock.calls.length % 2 === 0 && Promise.reject(new Error('bad item')));
  const work = new DeferredWork(standalone().spillway, { key: 'points', database: endless, replay });
  await work.start();
  await advance(9950);
  expect(replay).toHaveBeenCalledTimes(100);
  await work.stop();
});

it('stays stopped when it is stopped while starting', async () => {
  const { work, replay } = workerOn({ takeMs: 0 });
  await Promise.all([work.start(), work.stop()]);
  await advance(5000);
  expect([replay.mock.calls.length, vi.getTimerCount()]).toEqual([0, 0]);
});

it('aborts a replay before its hold runs out, however late the database answered', async () => {
  const { work, replay } = workerOn({ takeMs: 10_000 });
  await work.start();
  await advance(11_000);
  const { signal } = replay.mock.calls[0][1];
  expect(signal.aborted).toBe(false);
  await advance(3000);
  expect(signal.aborted).toBe(true);
});

it('does not replay an item whose hold ran out on the way', async () => {
  const { work, replay } = workerOn({ takeMs: 16_000 });
  await work.start();
  await advance(20_000);
  expect(replay).not.toHaveBeenCalled();
});
