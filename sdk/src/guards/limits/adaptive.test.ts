import { compileLimit } from '@spillway/contract';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { systemClock } from '../time/clock.js';
import { createLimiter } from './create-limiter.js';

function adaptive(fields = {}) {
  const limit = compileLimit({ algorithm: 'adaptive', ...fields });
  const limiter = createLimiter(limit, systemClock);
  limiter.retune(limit, 1, 0);
  let inFlight = 0;
  return {
    /** Keeps up to `demand` calls running until so many have ended, and returns the limit after each. */
    serve(calls, latencyAt, { demand = Infinity, outcome = 'success' as any } = {}) {
      return Array.from({ length: calls }, () => {
        for (; inFlight < demand && limiter.check('', {}, 0) === 'admit'; inFlight++) limiter.take('', {}, 0);
        limiter.release!('', outcome, latencyAt(inFlight--));
        return limiter.usage('', {}, 0).quota;
      });
    },
  };
}

/** The model: up to its capacity a dependency takes its service time, and past it calls only wait longer. */
const dependency = (capacity, serviceMs) => (inFlight) => serviceMs * Math.max(1, inFlight / capacity);

const usual = (limits) => limits.slice(-5000).toSorted((a, b) => a - b)[2500];

describe('an adaptive limit', () => {
  it('settles a little above any capacity, and follows it to any other', () => {
    const capacities = fc.integer({ min: 4, max: 200 });
    const times = fc.integer({ min: 20, max: 500 });
    fc.assert(
      fc.property(fc.array(fc.tuple(capacities, times), { minLength: 2, maxLength: 2 }), (phases) => {
        const { serve } = adaptive();
        for (const [capacity, serviceMs] of phases) {
          const limit = usual(serve(40_000, dependency(capacity, serviceMs)));
          expect(limit).toBeGreaterThanOrEqual(capacity);
          expect(limit).toBeLessThanOrEqual(2 * capacity + 2);
        }
      }),
      { numRuns: 30 },
    );
  });

  it('stays between min and max', () => {
    expect(Math.max(...adaptive({ max: 30 }).serve(5000, () => 50))).toBe(30);
    expect(Math.min(...adaptive({ min: 8 }).serve(20_000, dependency(1, 50)))).toBe(8);
  });

  it('does not grow far past what is in use', () => {
    expect(Math.max(...adaptive().serve(5000, () => 50, { demand: 15 }))).toBe(30);
  });

  it('does not take quick errors for spare capacity', () => {
    expect(new Set(adaptive().serve(5000, () => 1, { outcome: 'failure' }))).toEqual(new Set([20]));
  });

  it('falls when calls time out, even at a steady latency', () => {
    expect(
      adaptive()
        .serve(1000, () => 500, { outcome: 'timeout' })
        .at(-1),
    ).toBeLessThanOrEqual(2);
  });
});
