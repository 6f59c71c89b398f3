// Each algorithm against the plainest model of it that could be written, over random traffic.
import { compileLimit } from '@spillway/contract';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { advance, guarded, KEY, useFakeClock } from '../../../test/guarded.js';
import { systemClock } from '../time/clock.js';
import { createLimiter } from './create-limiter.js';

const PERIOD = 1000;
const rates = fc.integer({ min: 1, max: 20 });
const traffic = fc.array(
  fc.record({
    gap: fc.oneof(fc.constant(0), fc.nat(120), fc.nat(1500)),
    cost: fc.integer({ min: 1, max: 4 }),
    value: fc.constantFrom('', 'a', 'b'),
  }),
  { maxLength: 120, size: 'max' },
);

/** Plays the traffic, and hands `judge` each decision with the calls admitted before it for the same value. */
function play(written, calls, judge) {
  const limit = compileLimit(written);
  const limiter = createLimiter(limit, systemClock);
  limiter.retune(limit, 1, 0);
  const history = [];
  let at = 0;
  for (const { gap, cost, value } of calls) {
    at += gap;
    const admitted = limiter.check(value, { cost }, at) === 'admit';
    judge({ at, cost, admitted, limiter, value, before: history.filter((call) => call.value === value) });
    if (!admitted) continue;
    limiter.take(value, { cost }, at);
    history.push({ at, cost, value });
  }
}

const total = (calls) => calls.reduce((sum, { cost }) => sum + cost, 0);
const since = (calls, from) => calls.filter(({ at }) => at > from);

describe('against a naive model', () => {
  it('a token bucket admits a call if no stretch of time would exceed the burst plus the rate', () => {
    fc.assert(
      fc.property(rates, rates, traffic, (rate, burst, calls) => {
        play({ rate: `${rate}/s`, burst, by: 'id' }, calls, ({ at, cost, admitted, before }) => {
          const all = [...before, { at, cost }];
          const fits = all.every(
            (first, index) => (total(all.slice(index)) - burst) * PERIOD <= (at - first.at) * rate,
          );
          expect(admitted).toBe(fits);
        });
      }),
    );
  });

  it('a fixed window counts from its first call', () => {
    fc.assert(
      fc.property(rates, traffic, (rate, calls) => {
        play({ algorithm: 'fixed-window', rate: `${rate}/s`, by: 'id' }, calls, ({ at, cost, admitted, before }) => {
          let window = [];
          for (const call of [...before, { at, cost }]) {
            window = window.length > 0 && call.at - window[0].at < PERIOD ? [...window, call] : [call];
          }
          expect(admitted).toBe(total(window) <= rate);
        });
      }),
    );
  });

  it.each([
    ['id', 100],
    [undefined, 10],
  ])('a sliding window by %s never exceeds its rate, and is at most %i ms too strict', (by, slackMs) => {
    fc.assert(
      fc.property(rates, traffic, (rate, calls) => {
        const played = by ? calls : calls.map((call) => ({ ...call, value: '' }));
        play({ algorithm: 'sliding-window', rate: `${rate}/s`, by }, played, ({ at, cost, admitted, before }) => {
          if (admitted) expect(total(since(before, at - PERIOD)) + cost).toBeLessThanOrEqual(rate);
          else expect(total(since(before, at - PERIOD - slackMs)) + cost).toBeGreaterThan(rate);
        });
      }),
    );
  });

  it.each(['token-bucket', 'leaky-bucket', 'fixed-window', 'sliding-window'])(
    'a %s admits a refused call after retryAfterMs and no sooner',
    (algorithm) => {
      fc.assert(
        fc.property(fc.integer({ min: 4, max: 20 }), traffic, (rate, calls) => {
          const limit = { algorithm, rate: `${rate}/s`, by: 'id' };
          let last;
          play(limit, [...calls, ...Array(6).fill({ gap: 0, cost: 4, value: 'a' })], (call) => (last = call));
          const { limiter, value, at } = last;
          const due = at + limiter.retryAfterMs(value, { cost: 4 }, at);
          expect(limiter.check(value, { cost: 4 }, due - 1)).not.toBe('admit');
          expect(limiter.check(value, { cost: 4 }, due)).toBe('admit');
        }),
      );
    },
  );
});

describe('with waiting, against a naive model', () => {
  useFakeClock();
  const options = { numRuns: 30 };

  it('a leaky bucket gives each call the next free turn within maxWait', async () => {
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(5, 10, 20, 50), fc.nat(800), traffic, async (rate, maxWait, calls) => {
        const { run } = guarded({
          limits: [{ algorithm: 'leaky-bucket', rate: `${rate}/s`, maxWait: `${maxWait}ms` }],
        });
        const [actual, expected] = [[], []];
        let freeAt = 0;
        for (const { gap, cost } of calls) {
          await advance(gap);
          const turn = Math.max(freeAt, performance.now());
          const fits = turn - performance.now() <= maxWait;
          if (fits) freeAt = turn + (cost * PERIOD) / rate;
          expected.push(fits ? turn : 'limited');
          actual.push(run(() => performance.now(), { cost }));
        }
        await advance(PERIOD);
        expect(await Promise.all(actual)).toEqual(expected);
      }),
      options,
    );
  });

  it('a concurrency limit runs max calls and queues the next in order', async () => {
    const steps = fc.array(fc.oneof(fc.constant('start'), fc.nat(5)), { maxLength: 60, size: 'max' });
    await fc.assert(
      fc.asyncProperty(fc.integer({ min: 1, max: 4 }), fc.nat(3), steps, async (max, queue, actions) => {
        const { spillway } = guarded({ limits: [{ algorithm: 'concurrency', max, queue }] });
        const permits = new Map();
        const model = [];
        for (const [id, action] of actions.entries()) {
          if (action === 'start') {
            if (model.length < max + queue) model.push(id);
            void spillway.permit(KEY).then((permit) => permit.allowed && permits.set(id, permit));
          } else if (model.length > 0) {
            const [ended] = model.splice(action % Math.min(max, model.length), 1);
            permits.get(ended).settle('success');
            permits.delete(ended);
          }
          await advance(0);
          expect([...permits.keys()]).toEqual(model.slice(0, max));
        }
      }),
      options,
    );
  });
});
