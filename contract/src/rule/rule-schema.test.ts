import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import * as z from 'zod';
import { check, describeFaults, fromMs, latencyBucket, latencyBucketStart, LATENCY_BUCKETS } from '../index.js';
import { ruleSchema, toMs } from '../index.js';

const faultsOf = (rule) => {
  const checked = check(ruleSchema, rule);
  return checked.ok ? 'accepted' : describeFaults(checked.faults);
};

describe('a rule', () => {
  const clean = {
    timeout: '300ms',
    limits: [
      { name: 'total', rate: '100/s', burst: 200, scope: 'fleet' },
      { name: 'per-user', algorithm: 'sliding-window', rate: '20/10s', by: 'userId' },
      { name: 'pool', algorithm: 'concurrency', max: 20 },
    ],
    breaker: { errorRate: '30%', minCalls: 20, window: '100 calls', openFor: '5s' },
    degrade: { tier: 2, steps: ['20%', '50%', '100%'], stepEvery: '30s' },
  };

  it('keeps its spellings and gains no defaults', () => {
    expect(check(ruleSchema, clean)).toEqual({ ok: true, value: clean });
  });

  it('reads the same however it was typed', () => {
    const typed = {
      Timeout: '300 MS',
      LIMITS: [
        { name: 'total', rate: '100 / Sec', burst: 200, scope: 'Fleet' },
        { name: 'per-user', Algorithm: 'SLIDING_WINDOW', rate: '20/10 seconds', by: 'userId' },
        { name: 'pool', algorithm: 'Concurrency', max: 20 },
      ],
      breaker: { 'error-rate': '30 %', min_calls: 20, window: '100 Calls', openFor: ' 5s ' },
      degrade: { tier: 2, steps: ['20％', '50.0%', '100%'], stepEvery: '30S' },
    };
    expect(check(ruleSchema, typed)).toEqual({ ok: true, value: clean });
  });

  it.each([
    [{ timeout: 300 }, 'timeout: 300 needs a unit: write 300ms or 300s'],
    [{ timeout: '1M' }, 'timeout: "1M" is not a duration: write it like 300ms, 10s, 1m (minutes), 1h or 1d'],
    [{ breaker: { errorRate: 0.3 } }, 'breaker.errorRate: 0.3 needs a percent sign: write 30% or 0.3%'],
    [{ breaker: { errorRate: '150%' } }, 'breaker.errorRate: must be 100% or less'],
    [{ breakr: {} }, 'breakr: the field "breakr" is not known: did you mean breaker?'],
    [{ timeout: '1s', TIMEOUT: '2s' }, 'TIMEOUT: timeout is given twice'],
    [{ limits: [{ rate: 100 }] }, 'limits[0].rate: 100 needs a period: write 100/s, 100/m or 100/h'],
    [{ limits: [{}] }, 'limits[0].rate: is required'],
    [{ limits: [{ rate: '1/0s' }] }, 'limits[0].rate: needs a period from 1ms to 366d'],
    [
      { limits: [{ algorithm: 'token-buckt' }] },
      'limits[0].algorithm: "token-buckt" is not known: did you mean token-bucket?',
    ],
    [{ limits: [null] }, 'limits[0]: must be a section of named fields, not null'],
    [{ limits: [{ algorithm: 'adaptive', min: 5, max: 2 }] }, 'limits[0].min: must not be above max'],
    [{ limits: [{ ALGORITHM: 'Concurrency' }] }, 'limits[0].max: is required'],
    [{ fallback: { page: { body: '界'.repeat(22_000) } } }, 'must be 64 kB or less as JSON'],
    [{ fallback: { page: { body: 'x'.repeat(65_000) } } }, 'accepted'],
    [{ limits: [{ rate: '1/s' }, { rate: '2/m' }] }, 'limits[1].name: two limits share this name: give each its own'],
    [{ degrade: { steps: ['50%', '20%'] } }, 'degrade.steps: must rise, like [20%, 50%, 100%]'],
    [{ runbook: 'javascript:alert(1)' }, 'runbook: must be an http or https link'],
    [
      { breaker: { window: '10 calls', minCalls: 20 } },
      'breaker.minCalls: can never be reached in a window of 10 calls',
    ],
  ])('refuses %j and shows the fix', (rule, message) => {
    expect(faultsOf(rule)).toBe(message);
  });

  it('gives a verdict on any value in any field, and never throws', () => {
    const fields = ['timeout', 'limits', 'breaker', 'retry', 'fallback', 'degrade', 'rate', 'steps', 'window'];
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        fc.jsonValue({ maxDepth: 1 }),
        fc.array(tie('value'), { maxLength: 2 }),
        fc.dictionary(fc.constantFrom(...fields), tie('value'), { maxKeys: 3 }),
      ),
    }));
    fc.assert(
      fc.property(value, (rule) => void expect(faultsOf(rule)).not.toBe('')),
      { numRuns: 2000 },
    );
  });

  it('has a JSON Schema', () => {
    expect(JSON.stringify(z.toJSONSchema(ruleSchema))).toContain('sliding-window');
  });
});

it('spells any number of milliseconds so that it reads back the same', () => {
  fc.assert(fc.property(fc.nat(), (ms) => void expect(toMs(fromMs(ms))).toBe(ms)));
});

it('puts each latency in the bucket whose bounds hold it', () => {
  fc.assert(
    fc.property(fc.nat(2 ** 31 - 2), (micros) => {
      const ms = (micros + 0.5) / 1000;
      const bucket = latencyBucket(ms);
      expect(bucket).toBeLessThan(LATENCY_BUCKETS);
      expect(ms).toBeGreaterThanOrEqual(latencyBucketStart(bucket));
      expect(ms).toBeLessThan(latencyBucketStart(bucket + 1));
    }),
  );
});
