import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { advance, fail, guarded, KEY, useFakeClock } from '../../test/guarded.js';

const BY_USER = { degrade: { by: 'userId' } };
const users = Array.from({ length: 10_000 }, (_, index) => index);

useFakeClock();

describe('a degrade switch', () => {
  it.each([0.5, 20, 50])('degrades about %s percent of users', (percent) => {
    const { spillway } = guarded(BY_USER, { percent });
    const degraded = users.filter((userId) => spillway.isDegraded(KEY, { userId })).length;
    expect(Math.abs(degraded - percent * 100)).toBeLessThan(3 * Math.sqrt(percent * 100));
  });

  it('keeps a degraded user degraded at any greater share, on any instance, in run as in isDegraded', async () => {
    const percents = fc.integer({ min: 0, max: 100 });
    await fc.assert(
      fc.asyncProperty(fc.string({ unit: 'binary', minLength: 1 }), percents, percents, async (userId, a, b) => {
        const before = guarded(BY_USER, { percent: Math.min(a, b) }).spillway.isDegraded(KEY, { userId });
        const { spillway, run } = guarded(BY_USER, { percent: Math.max(a, b) });
        const after = spillway.isDegraded(KEY, { userId });
        expect(after || !before).toBe(true);
        expect(await run(undefined, { attributes: { userId } })).toBe(after ? 'degraded' : 'ok');
      }),
    );
  });

  it.each([{}, BY_USER])('degrades an even share of calls that have no value, under %j', (rule) => {
    const { admitted } = guarded(rule, { percent: 20 });
    expect(Math.abs(admitted(100) - 80)).toBeLessThanOrEqual(3);
  });

  it.each([20, 50])(
    'applies a share of %s once to calls that are checked first, however they overlap',
    async (percent) => {
      const { spillway, run } = guarded({}, { percent });
      const request = async (index) => {
        if (index % 3 ? spillway.isDegraded(KEY) : !spillway.tryAcquire(KEY).allowed) return 'checked';
        await new Promise((resolve) => setTimeout(resolve, index % 7));
        return run();
      };
      const answers = Promise.all(users.slice(0, 1000).map(request));
      await advance(10);
      const count = async (answer) => (await answers).filter((each) => each === answer).length;
      expect(Math.abs((await count('checked')) - percent * 10)).toBeLessThanOrEqual(5);
      expect(await count('degraded')).toBe(0);
    },
  );

  it('lets checks buy no passage for calls that were not checked', async () => {
    const { spillway, run } = guarded({}, { percent: 50 });
    for (let count = 0; count < 100; count++) spillway.isDegraded(KEY);
    const answers = await Promise.all(users.slice(0, 100).map(() => run()));
    expect(Math.abs(answers.filter((answer) => answer === 'degraded').length - 50)).toBeLessThanOrEqual(3);
  });

  it('counts a check and the call that follows it as one', async () => {
    const { spillway, run, metrics } = guarded({});
    for (let count = 0; count < 10; count++) if (!spillway.isDegraded(KEY)) await run();
    spillway.isDegraded(KEY);
    await advance(1);
    await run();
    expect(metrics().counts).toMatchObject({ ok: 11, allowed: 1 });
  });

  it('does not apply its share again to calls that wait through an edit', async () => {
    const rule = { limits: [{ algorithm: 'leaky-bucket', rate: '100/s', maxWait: '1m' }] };
    const { run, edit } = guarded(rule, { percent: 50 });
    const answers = Promise.all(users.slice(0, 100).map(() => run()));
    edit({ ...rule, timeout: '1s' }, { percent: 50 });
    await advance(1000);
    expect(Math.abs((await answers).filter((answer) => answer === 'ok').length - 50)).toBeLessThanOrEqual(3);
  });

  it('makes no real call under a person’s full hold', async () => {
    const { run } = guarded({}, { percent: 100 });
    const call = vi.fn();
    for (let second = 0; second < 60; second++, await advance(1000)) await run(call);
    expect(call).not.toHaveBeenCalled();
  });

  it('counts and does nothing in shadow mode', async () => {
    const { run, spillway, metrics } = guarded({ degrade: { mode: 'shadow' } }, { percent: 100 });
    expect([await run(), spillway.isDegraded(KEY)]).toEqual(['ok', false]);
    expect(metrics()).toMatchObject({ degradedPercent: 0, counts: { shadowDegraded: 2, degraded: 0 } });
  });
});

describe('a trigger’s hold', () => {
  const held = (abovePercent = 0) => guarded(BY_USER, { percent: 100, probes: { perSecond: 8, abovePercent } });

  async function forTenSeconds(action) {
    for (let userId = 0; userId < 1000; userId++) {
      await advance(10);
      await action({ userId });
    }
  }

  it('lets this instance’s part of the probes through, and counts how they end', async () => {
    const { run, setFleetSize, metrics } = held();
    setFleetSize(4);
    await forTenSeconds((attributes) => run(fail, { attributes }));
    expect(metrics().counts).toMatchObject({ probes: 20, probeFailures: 20, errors: 20, degraded: 980 });
  });

  it('never probes with a user whom a person has degraded', async () => {
    const { run } = held(50);
    const person = guarded(BY_USER, { percent: 50 }).spillway;
    const probed = [];
    await forTenSeconds((attributes) => run(() => probed.push(attributes), { attributes }));
    expect(probed.length).toBeGreaterThan(70);
    expect(probed.filter((attributes) => person.isDegraded(KEY, attributes))).toEqual([]);
  });

  it('still probes when the app asks isDegraded before it calls', async () => {
    const { spillway, run, metrics } = held();
    await forTenSeconds((attributes) => spillway.isDegraded(KEY, attributes) || run(undefined, { attributes }));
    expect(metrics().counts.probes).toBeGreaterThanOrEqual(79);
  });
});
