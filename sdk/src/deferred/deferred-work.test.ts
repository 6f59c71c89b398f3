import { expect, it, vi } from 'vitest';
import { advance, hang, standalone, useFakeClock } from '../../test/guarded.js';
import { RejectedError } from '../engine/rejected-error.js';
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

const httpError = (status, headers = {}) => Object.assign(new Error('refused'), { response: { status, headers } });

it('keeps its rate past a run of items that the dependency answers with a 404', async () => {
  const replay = vi.fn(() => Promise.reject(httpError(404)));
  const work = new DeferredWork(standalone().spillway, { key: 'points', database: endless, replay });
  await work.start();
  await advance(9950);
  expect(replay).toHaveBeenCalledTimes(100);
  await work.stop();
});

/** What a worker does to an item whose replay throws `error`, and how long it makes the item wait. */
async function fateAfter(error, attempts) {
  const query = vi.fn<(text, values?) => Promise<{ rows: unknown[] }>>(endless.query);
  const options = { key: 'points', database: { query }, attempts, backoff: '1ms', replay: () => Promise.reject(error) };
  const work = new DeferredWork(standalone().spillway, options);
  await work.start();
  await advance(50);
  await work.stop();
  const [text, values] = query.mock.calls.find(([each]) => each.includes('holder = NULL'));
  const fate = text.includes('attempts - 1') ? 'put back' : values[4] ? 'dead' : 'tried again';
  return [fate, Math.floor(values.at(-1))];
}

it('spends no attempt on a refusal by Spillway further down', async () => {
  const degraded = httpError(503, { 'spillway-reason': 'degraded', 'retry-after': '10' });
  expect(await fateAfter(degraded, 1)).toEqual(['put back', 10_000]);
  expect(await fateAfter(new RejectedError('inner', 'open', 700), 1)).toEqual(['put back', 700]);
  expect(await fateAfter(new RejectedError('inner', 'timeout'), 1)).toEqual(['dead', 0]);
  expect(await fateAfter(httpError(404), 1)).toEqual(['dead', 0]);
});

it("adds a failure's Retry-After to the item's wait, up to an hour", async () => {
  expect(await fateAfter(httpError(429, { 'retry-after': '30' }), 2)).toEqual(['tried again', 30_000]);
  expect(await fateAfter(httpError(503, { 'retry-after': '1e999' }), 2)).toEqual(['tried again', 3_600_000]);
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
