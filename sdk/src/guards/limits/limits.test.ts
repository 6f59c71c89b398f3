import { describe, expect, it, vi } from 'vitest';
import { advance, guarded, hang, KEY, pending, useFakeClock } from '../../../test/guarded.js';

const DAY = 86_400_000;
const COUNTING = ['token-bucket', 'fixed-window', 'sliding-window'];
const limited = (...limits) => guarded({ limits });

describe('a flood of values', () => {
  it.each(['token-bucket', 'sliding-window'])('hands no exhausted value of a %s a fresh quota', (algorithm) => {
    const { admitted } = limited({ algorithm, rate: '5/h', by: 'id' });
    const huge = 'x'.repeat(1_000_000);
    expect([admitted(6, { id: 'victim' }), admitted(6, { id: huge }), admitted(1, { id: `${huge}y` })]).toEqual([
      5, 5, 1,
    ]);
    let newcomers = 0;
    for (let id = 0; id < 1_000_000; id++) newcomers += admitted(1, { id });
    expect(newcomers).toBe(1_000_000);
    expect([admitted(1, { id: 'victim' }), admitted(1, { id: huge })]).toEqual([0, 0]);
  });

  it('puts new values in one shared quota once every row is exhausted, and says so', () => {
    const { admitted, spillway } = limited({ algorithm: 'sliding-window', rate: '1/h', by: 'id' });
    let newcomers = 0;
    for (let id = 0; id < 320_000; id++) newcomers += admitted(1, { id });
    expect(newcomers).toBeGreaterThan(264_000);
    expect(newcomers).toBeLessThan(265_000);
    expect(spillway.status().warnings).toEqual([expect.stringContaining('no room for more values')]);
  });
});

describe('on a fake clock', () => {
  useFakeClock();

  describe.each(COUNTING)('a %s', (algorithm) => {
    it.each([undefined, 'id'])('keeps what is used through a save and a raise, by %s', (by) => {
      const rule = (rate, description = '') => ({ description, limits: [{ algorithm, rate, by }] });
      const { admitted, edit } = guarded(rule('5/h'));
      expect(admitted(9, { id: 1 })).toBe(5);
      edit(rule('5/h', 'saved again'));
      expect(admitted(9, { id: 1 })).toBe(0);
      edit(rule('8/h'));
      expect(admitted(9, { id: 1 })).toBe(3);
    });

    it('ignores the wall clock, and holds for thirty days', async () => {
      const { admitted } = limited({ algorithm, rate: '1/30d' });
      expect(admitted(2)).toBe(1);
      for (const jump of [40 * DAY, -80 * DAY]) {
        vi.setSystemTime(Date.now() + jump);
        expect(admitted(1)).toBe(0);
      }
      await advance(30 * DAY - 1000);
      expect(admitted(1)).toBe(0);
      await advance(1000);
      expect(admitted(2)).toBe(1);
    });

    it('adds fractional costs up exactly', () => {
      expect(limited({ algorithm, rate: '3/h', cost: 0.1 }).admitted(50)).toBe(30);
    });

    it('refuses a cost above its size at once, with a finite wait', async () => {
      const { spillway } = limited({ algorithm, rate: '5/s' });
      const refusal = { allowed: false, remaining: 5, retryAfterMs: 1000, reason: 'limited' };
      expect(await spillway.acquire(KEY, {}, { cost: 6 })).toEqual(refusal);
    });

    it('remembers what a value used as it gains and loses an exception', () => {
      const limit = { algorithm, rate: '3/h', by: 'id' };
      const { admitted, edit } = limited(limit);
      expect(admitted(1, { id: 7 })).toBe(1);
      edit({ limits: [{ ...limit, exceptions: [{ value: 7, rate: '2/h' }] }] });
      expect(admitted(9, { id: 7 })).toBe(1);
      edit({ limits: [limit] });
      expect(admitted(9, { id: 7 })).toBe(1);
    });

    it('keeps a fleet limit to its share of the rate', async () => {
      const { admitted, setFleetSize } = limited({ algorithm, rate: '100/s', scope: 'fleet' });
      setFleetSize(4);
      expect(admitted(200)).toBe(25);
      setFleetSize(500);
      await advance(5000);
      let total = 0;
      for (let second = 0; second < 50; second++, await advance(1000)) total += admitted(5);
      expect(total).toBe(10);
    });
  });

  it.each([...COUNTING, 'leaky-bucket'])('a %s of 0/s refuses everything', async (algorithm) => {
    const { run, admitted } = limited({ algorithm, rate: '0/s' });
    await advance(DAY);
    expect([await run(), admitted(1)]).toEqual(['limited', 0]);
  });

  it('holds an overload to its rate while the rule is republished', async () => {
    const limits = [{ rate: '100/s', burst: 100 }];
    const { admitted, edit } = guarded({ limits });
    let total = 0;
    for (let tick = 0; tick < 3000; tick++, await advance(10)) {
      if (tick % 7 === 0) edit({ limits, description: `edit ${tick}` });
      total += admitted(5);
    }
    expect(total).toBe(3099);
  });

  it('counts time before an edit at the old rate', async () => {
    const { admitted, edit } = limited({ rate: '10/s', by: 'id' });
    admitted(10, { id: 1 });
    await advance(1000);
    edit({ limits: [{ rate: '10/d', by: 'id' }] });
    expect(admitted(20, { id: 1 })).toBe(10);
  });

  it('keeps its counters when it is named or moved in the list', () => {
    const { admitted, edit } = limited({ rate: '2/h' });
    admitted(2);
    edit({
      limits: [
        { name: 'new', rate: '50/h' },
        { name: 'total', rate: '2/h' },
      ],
    });
    expect(admitted(1)).toBe(0);
  });

  it('is not made cold by gaining a warm-up while busy', () => {
    const { admitted, edit } = limited({ rate: '30/s' });
    admitted(1);
    edit({ limits: [{ rate: '30/s', warmUp: '10s' }] });
    expect(admitted(50)).toBe(29);
  });

  it('puts calls with no usable attribute in one quota, and counts them', () => {
    const { admitted, metrics } = limited({ rate: '4/h', by: 'constructor' });
    const attributes = [undefined, null, {}, { constructor: null }, { constructor: Object.create(null) }];
    expect(attributes.map((each) => admitted(1, each))).toEqual([1, 1, 1, 1, 0]);
    expect(admitted(1, { constructor: 'real' })).toBe(1);
    expect(metrics().counts.missingBy).toBe(5);
  });

  it('reads 7 and "7" as one value', () => {
    const { admitted } = limited({ rate: '1/h', by: 'id' });
    expect([7, '7', 7n].map((id) => admitted(1, { id }))).toEqual([1, 0, 0]);
  });

  it('counts what a shadow limit would have refused', async () => {
    const rate = limited({ rate: '2/h', mode: 'shadow' });
    expect(rate.admitted(5)).toBe(5);
    expect(rate.metrics().counts).toMatchObject({ shadowLimited: 3, limited: 0 });
    const slots = limited({ algorithm: 'concurrency', max: 2, queue: 1, mode: 'shadow' });
    for (let count = 0; count < 5; count++) void slots.run(hang);
    expect(slots.metrics()).toMatchObject({ inFlight: 5, counts: { shadowLimited: 2 } });
  });

  describe.each([
    ['concurrency', { algorithm: 'concurrency', max: 1, queue: 1, maxWait: '1h' }],
    ['leaky-bucket', { algorithm: 'leaky-bucket', rate: '1/h', maxWait: '1h' }],
  ])('a call queued by a %s limit', (_algorithm, limit) => {
    const total = { rate: '3/366d' };
    function busy(rule = {}) {
      const instance = guarded({ limits: [limit, total], ...rule });
      void instance.run(hang);
      return instance;
    }

    it('leaves when it is aborted, and gives back its place and its quota', async () => {
      const { run, spillway, metrics } = busy();
      const timers = vi.getTimerCount();
      const controller = new AbortController();
      const call = vi.fn();
      const queued = run(call, { signal: controller.signal });
      expect(await run()).toBe('limited');
      controller.abort('gone');
      await expect(queued).rejects.toBe('gone');
      expect(call).not.toHaveBeenCalled();
      expect(spillway.explain(KEY).guards).toMatchObject([
        { why: expect.stringContaining('has 2 left') },
        { verdict: 'wait' },
      ]);
      expect(metrics().counts).toMatchObject({ limited: 1, errors: 0 });
      expect(vi.getTimerCount()).toBe(timers);
    });

    it('goes ahead when its rule is deleted', async () => {
      const { run, push } = busy();
      const queued = run();
      push([]);
      expect(await queued).toBe('ok');
    });

    it('is refused when the limit is set to nothing', async () => {
      const { run, edit } = busy();
      const queued = run();
      edit({ limits: [{ ...limit, ...('max' in limit ? { max: 0 } : { rate: '0/h' }) }] });
      expect(await queued).toBe('limited');
    });

    it.each([
      [{ percent: 100 }, 'degraded'],
      [{ force: 'open' }, 'open'],
    ])('obeys %j that came while it waited', async (state, reason) => {
      const { run, edit } = busy();
      const queued = run();
      edit({ limits: [{ ...limit, ...('max' in limit ? { max: 2 } : { rate: '1/ms' }) }] }, state);
      await advance(1);
      expect(await queued).toBe(reason);
    });
  });

  it.each([
    ['fixed-window', 500, 1],
    ['fixed-window', 1500, 0],
    ['sliding-window', 500, 1],
    ['sliding-window', 1500, 0],
  ])(
    'gives back to a %s only what it still counts of a call that waited %i ms in vain',
    async (algorithm, waitMs, left) => {
      const slots = { algorithm: 'concurrency', max: 1, queue: 1, maxWait: `${waitMs}ms`, by: 'id' };
      const { run, admitted } = limited({ algorithm, rate: '5/s' }, slots);
      void run(hang);
      const queued = run();
      await advance(waitMs - 100);
      admitted(9, { id: 'other' });
      await advance(100);
      expect([await queued, admitted(9, { id: 'other' })]).toEqual(['limited', left]);
    },
  );

  it('moves a paced queue up when a call in the middle leaves', async () => {
    const { run } = limited({ algorithm: 'leaky-bucket', rate: '10/s' });
    const controller = new AbortController();
    const signals = [undefined, undefined, controller.signal, undefined];
    const turns = signals.map((signal) => run(() => performance.now(), { signal }).catch(() => 'left'));
    controller.abort();
    await advance(0);
    turns.push(run(() => performance.now()));
    await advance(1000);
    expect(await Promise.all(turns)).toEqual([0, 100, 'left', 200, 300]);
  });

  it('refuses a paced call whose cost would shut out the rest', async () => {
    const exceptions = [{ value: 'big', rate: '100/s' }];
    const { spillway, admitted } = limited({ algorithm: 'leaky-bucket', rate: '10/s', by: 'id', exceptions });
    expect(await spillway.acquire(KEY, { id: 1 }, { cost: 11 })).toMatchObject({ allowed: false, retryAfterMs: 1000 });
    expect([admitted(1, { id: 1 }, { cost: 10 }), admitted(1, { id: 'big' }, { cost: 100 })]).toEqual([1, 1]);
  });

  it('warns once of an attribute that calls lack', () => {
    const { admitted, logs } = limited({ rate: '5/h', by: 'userId' });
    admitted(1, { userId: 1 });
    expect(logs).toEqual([]);
    admitted(3, { userID: 1 });
    expect(logs).toEqual([expect.stringContaining('lacks the attribute "userId"')]);
  });

  it('paces faster than timers tick', async () => {
    const { run } = limited({ algorithm: 'leaky-bucket', rate: '10000/s' });
    const turns = Array.from({ length: 1001 }, () => run(() => performance.now()));
    await advance(200);
    expect((await Promise.all(turns)).at(-1)).toBe(100);
  });

  it('holds no slot while a call waits for its pace', async () => {
    const { run } = limited({ algorithm: 'concurrency', max: 1 }, { algorithm: 'leaky-bucket', rate: '10/s' });
    await run();
    const paced = [run(), run()];
    await advance(200);
    expect(await Promise.all(paced)).toEqual(['ok', 'ok']);
  });

  it('lets acquire wait for its pace', async () => {
    const { spillway } = limited({ algorithm: 'leaky-bucket', rate: '10/s' }, { rate: '5/h' });
    await spillway.acquire(KEY);
    const second = spillway.acquire(KEY).then(({ allowed }) => [allowed, performance.now()]);
    await advance(500);
    expect(await second).toEqual([true, 100]);
  });

  it('frees the slot of the value that a call began with', async () => {
    const { run } = limited({ algorithm: 'concurrency', max: 1, by: 'id' });
    const attributes = { id: 'a' };
    const { call, resolve } = pending();
    const first = run(call, { attributes });
    attributes.id = 'b';
    void run(hang, { attributes });
    resolve();
    await first;
    expect([await run(undefined, { attributes: { id: 'a' } }), await run(undefined, { attributes })]).toEqual([
      'ok',
      'limited',
    ]);
  });

  it('warns once that tryAcquire cannot fill a concurrency limit', () => {
    const { admitted, logs } = limited({ algorithm: 'concurrency', max: 1 });
    expect(admitted(3)).toBe(3);
    expect(logs).toEqual([expect.stringContaining('Use run or permit')]);
  });
});
