import { compileLimit, type CompiledRateLimit, type RateLimit } from '@spillway/contract';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { systemClock } from '../guards/time/clock.js';
import { LeasedLimiter } from './leased-limiter.js';

function leased(written: RateLimit, fleetSize: number) {
  const limit = compileLimit(written) as CompiledRateLimit;
  const limiter = new LeasedLimiter('pay', limit, systemClock);
  limiter.retune(limit, 1 / fleetSize, 0);
  return limiter;
}

function drain(limiter: LeasedLimiter, now: number) {
  let admitted = 0;
  for (; limiter.check('', {}, now) === 'admit'; admitted++) limiter.take('', {}, now);
  return admitted;
}

describe('a leased limit', () => {
  it.each(['token-bucket', 'fixed-window', 'sliding-window'] as const)(
    'mints no quota as a %s when shares swing',
    (algorithm) => {
      fc.assert(
        fc.property(fc.array(fc.integer({ min: 2, max: 98 }), { maxLength: 20 }), (percents) => {
          const pair = [0, 1].map(() => leased({ algorithm, rate: '100/h' }, 2));
          let admitted = 0;
          for (const percent of [50, ...percents]) {
            pair.forEach((limiter, at) => {
              limiter.setLease({ share: Math.abs(at * 100 - percent) / 100, expiresAt: Infinity }, 0);
              admitted += drain(limiter, 0);
            });
          }
          expect(admitted).toBe(100);
        }),
      );
    },
  );

  it('runs at its share until the lease ends, and then at its even part', () => {
    const limiter = leased({ rate: '100/s' }, 10);
    limiter.setLease({ share: 0.9, expiresAt: 5000 }, 0);
    expect([drain(limiter, 0), drain(limiter, 1000), limiter.mode()]).toEqual([10, 90, 'lease']);
    limiter.tick(5000);
    expect([drain(limiter, 6000), drain(limiter, 7000), limiter.mode()]).toEqual([10, 10, 'fallback']);
  });
});
