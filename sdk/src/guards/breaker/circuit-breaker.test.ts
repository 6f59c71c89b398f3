import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { advance, fail, guarded, hang, KEY, pending, useFakeClock } from '../../../test/guarded.js';
import { CountWindow, TimeWindow } from './call-window.js';

const TRIPPY = { consecutiveFailures: 1, openFor: '1s' };

async function repeat(times, action) {
  const results = [];
  for (let count = 0; count < times; count++) results.push(await action());
  return results;
}

async function tripped(breaker = {}, rest = {}) {
  const instance = guarded({ breaker: { ...TRIPPY, ...breaker }, ...rest });
  await instance.run(fail);
  expect(instance.metrics().breaker).toBe('open');
  return instance;
}

useFakeClock();

describe('a closed breaker', () => {
  it('opens at half of twenty calls by default', async () => {
    const { run } = guarded({ breaker: {} });
    await repeat(10, () => run(fail));
    expect(await repeat(11, run)).toEqual([...Array(10).fill('ok'), 'open']);
  });

  it('forgets old failures during an idle hour', async () => {
    const { run } = guarded({ breaker: { errorRate: '50%', minCalls: 20 } });
    await repeat(19, () => run(fail));
    await advance(3_600_000);
    await run(fail);
    expect(await run()).toBe('ok');
  });

  it.each(['10s', '1m', '50 calls'])('keeps its counts when the window becomes %s', async (window) => {
    const { run, edit } = guarded({ breaker: { errorCount: 3 } });
    for (const call of [fail, undefined, fail]) await run(call);
    edit({ breaker: { errorCount: 3, window } });
    expect([await run(fail), await run()]).toEqual(['error', 'open']);
  });

  it('counts no refusal and no abort as a failure', async () => {
    const rule = { breaker: TRIPPY, limits: [{ rate: '1/h' }] };
    const { run, edit, metrics } = guarded(rule);
    const controller = new AbortController();
    const abortable = ({ signal }) => new Promise((_, reject) => (signal.onabort = () => reject(signal.reason)));
    const aborted = run(abortable, { signal: controller.signal });
    controller.abort('gone');
    await expect(aborted).rejects.toBe('gone');
    expect(await run()).toBe('limited');
    edit(rule, { percent: 100 });
    expect(await run()).toBe('degraded');
    expect(metrics()).toMatchObject({ breaker: 'closed', inFlight: 0, counts: { errors: 0, timeouts: 0, ok: 0 } });
  });

  it('counts a returned value that the caller judges a failure', async () => {
    const { spillway, run } = guarded({ breaker: TRIPPY });
    expect(await spillway.run(KEY, () => 503, { isFailureResult: (status) => status >= 500 })).toBe(503);
    expect(await run()).toBe('open');
  });

  it('only counts in shadow mode, until an operator forces it', async () => {
    const rule = { breaker: { ...TRIPPY, mode: 'shadow' } };
    const { run, report, edit, logs } = guarded(rule);
    expect([await run(fail), await run(), await run()]).toEqual(['error', 'ok', 'ok']);
    const { keys, transitions } = report();
    expect([keys[0].shadowOpen, keys[0].breaker, transitions]).toEqual([2, undefined, undefined]);
    expect(logs).toEqual([expect.stringContaining('mode=shadow')]);
    edit(rule, { force: 'open' });
    expect(await run()).toBe('open');
  });
});

describe('an open breaker', () => {
  it('stays open when it or another rule is edited', async () => {
    const { run, push } = await tripped();
    push([
      { key: KEY, rule: { breaker: { errorRate: '99%', window: '1m' } } },
      { key: 'other', rule: { timeout: '1s' } },
    ]);
    expect(await run()).toBe('open');
  });

  it('spends no quota and counts no failure for the calls that it refuses', async () => {
    const { run, metrics } = await tripped({}, { limits: [{ rate: '2/h' }] });
    expect(await repeat(5, run)).toEqual(Array(5).fill('open'));
    await advance(1000);
    expect([await run(), metrics().counts.errors]).toEqual(['ok', 1]);
  });

  it('is gone with its section', async () => {
    const { run, edit, report } = await tripped();
    edit({});
    expect(await run()).toBe('ok');
    expect(report().transitions.at(-1)).toMatchObject({ to: 'closed', reason: 'removed' });
  });

  it('tells of each transition in an event, a log line and the report', async () => {
    const { spillway, run, logs, report } = guarded({ breaker: { errorRate: '30%', minCalls: 3, openFor: '1s' } });
    const listener = vi.fn();
    spillway.on('breaker', listener);
    await advance(250);
    for (const call of [undefined, undefined, fail]) await run(call);
    const opened = {
      key: KEY,
      from: 'closed',
      to: 'open',
      reason: 'errorRate',
      measured: 33.33,
      threshold: 30,
      afterMs: 250,
    };
    expect(listener.mock.calls).toEqual([[{ ...opened, shadow: false }]]);
    expect(report().transitions).toEqual([opened]);
    expect(report().keys).toEqual([{ key: KEY, breaker: { state: 'open', reason: 'errorRate' } }]);
    await advance(1000);
    await run();
    expect(logs).toEqual([
      'Breaker key="call" from=closed to=open reason=errorRate measured=33.33 threshold=30 afterMs=250',
      'Breaker key="call" from=open to=half-open reason=openFor threshold=1000 afterMs=1000',
      'Breaker key="call" from=half-open to=closed reason=probesPassed measured=1 threshold=1 afterMs=0',
    ]);
  });
});

describe('a half-open breaker', () => {
  it('lets only its probes through when a hundred callers arrive', async () => {
    const { run } = await tripped({ probes: 3 });
    await advance(1000);
    const { call } = pending();
    for (let count = 0; count < 100; count++) void run(call);
    expect(call).toHaveBeenCalledTimes(3);
  });

  it('gives the place of a probe that hangs to another', async () => {
    const { run } = await tripped();
    await advance(1000);
    void run(hang);
    expect(await run()).toBe('open');
    await advance(1000);
    expect(await repeat(2, run)).toEqual(['ok', 'ok']);
  });

  it('closes on a probe that outlasts openFor', async () => {
    const { run, metrics } = await tripped();
    await advance(1000);
    const slow = pending();
    const probe = run(slow.call);
    await advance(5000);
    void run(hang);
    slow.resolve();
    await probe;
    expect(metrics().breaker).toBe('closed');
  });

  it('loses no probe to a limit, to tryAcquire or to an abort', async () => {
    const { run, spillway } = await tripped({}, { limits: [{ rate: '1/h', by: 'id' }] });
    await advance(1000);
    expect(await run()).toBe('limited');
    expect(spillway.tryAcquire(KEY, { id: 1 }).allowed).toBe(true);
    const permit: any = await spillway.permit(KEY, { attributes: { id: 2 } });
    permit.settle('abandoned');
    expect(await run(undefined, { attributes: { id: 3 } })).toBe('ok');
  });

  it('closes although a check stands in front of every call', async () => {
    const { run, admitted, metrics } = await tripped();
    expect(admitted(1)).toBe(0);
    await advance(1000);
    expect(admitted(1)).toBe(1);
    const probe = run();
    expect(admitted(1)).toBe(0);
    expect([await probe, metrics().breaker]).toEqual(['ok', 'closed']);
  });

  it('takes a business error for a healthy probe', async () => {
    const { run, metrics } = await tripped();
    await advance(1000);
    await expect(run(fail, { isFailure: () => false })).rejects.toThrow('down');
    expect(metrics().breaker).toBe('closed');
  });

  it.each(['resolve', 'reject'])('ignores a call from before the trip that ends by %s', async (ending) => {
    const { run, metrics } = guarded({ breaker: TRIPPY });
    const old = pending();
    const oldRun = run(old.call);
    await run(fail);
    await advance(1000);
    void run(hang);
    old[ending]();
    await oldRun;
    expect(metrics().breaker).toBe('half-open');
  });

  it('opens again on a slow probe', async () => {
    const { run, report } = await tripped({ slowCallRate: '50%', slowCall: '100ms' });
    await advance(1000);
    await run(() => advance(150));
    expect(report().transitions.at(-1)).toMatchObject({
      to: 'open',
      reason: 'probeSlow',
      measured: 150,
      threshold: 100,
    });
  });

  it('lets traffic return gradually after it closes', async () => {
    const { run } = await tripped({ rampUp: '10s' });
    await advance(1000);
    await run();
    for (const percent of [10, 55, 100]) {
      const passed = (await repeat(100, run)).filter((result) => result === 'ok').length;
      expect(Math.abs(passed - percent)).toBeLessThanOrEqual(3);
      await advance(5000);
    }
  });

  it('applies the share once to a check and the call that follows it', async () => {
    const { run, admitted } = await tripped({ rampUp: '10s' });
    await advance(1000);
    await run();
    await advance(5000);
    const results = await repeat(100, () => (admitted(1) ? run() : 'open'));
    expect(Math.abs(results.filter((result) => result === 'ok').length - 55)).toBeLessThanOrEqual(3);
  });
});

describe('a force', () => {
  it('holds a key with no breaker section open until it is lifted', async () => {
    const { run, edit } = guarded({}, { force: 'open' });
    await advance(3_600_000);
    expect(await run()).toBe('open');
    edit({});
    expect(await repeat(30, () => run(fail))).toEqual(Array(30).fill('error'));
  });

  it('closes an open breaker at once, which trips again when it is lifted', async () => {
    const { run, edit } = await tripped({ rampUp: '1h' });
    edit({ breaker: { ...TRIPPY, rampUp: '1h' } }, { force: 'closed' });
    expect(await repeat(20, () => run(fail))).toEqual(Array(20).fill('error'));
    edit({ breaker: TRIPPY });
    expect([await run(fail), await run()]).toEqual(['error', 'open']);
  });
});

describe('against a list of every call', () => {
  const calls = fc.array(
    fc.record({ gap: fc.oneof(fc.nat(150), fc.nat(2500)), failed: fc.boolean(), slow: fc.boolean() }),
    { size: 'medium' },
  );
  const tally = (list) => ({
    calls: list.length,
    failures: list.filter(({ failed }) => failed).length,
    slow: list.filter(({ slow }) => slow).length,
  });

  it('a window of time holds the calls of its last nine to ten tenths', () => {
    fc.assert(
      fc.property(calls, (list) => {
        const window = new TimeWindow(1000);
        const seen = [];
        let at = 0;
        for (const call of list) {
          seen.push({ ...call, at: (at += call.gap) });
          window.add(call.failed, call.slow, at);
          expect(window.total.calls).toBeGreaterThanOrEqual(seen.filter((each) => each.at >= at - 900).length);
          expect(window.total.calls).toBeLessThanOrEqual(seen.filter((each) => each.at > at - 1000).length);
          expect(window.total).toEqual(tally(seen.slice(-window.total.calls)));
        }
      }),
    );
  });

  it('a window of calls holds the latest', () => {
    fc.assert(
      fc.property(fc.integer({ min: 1, max: 20 }), calls, (size, list) => {
        const window = new CountWindow(size);
        for (const { failed, slow } of list) window.add(failed, slow);
        expect(window.total).toEqual(tally(list.slice(-size)));
      }),
    );
  });
});
