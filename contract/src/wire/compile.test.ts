import { expect, it } from 'vitest';
import { ruleSchema } from '../rule/rule-schema.js';
import { compileRule } from './compile.js';
import { compiledRuleSchema } from './compiled-rule.js';

const onWire = (rule) => JSON.parse(JSON.stringify(compileRule(ruleSchema.parse(rule))));

it('fills in defaults, spells units one way, and leaves out what an SDK does not enforce', () => {
  const rule = {
    description: 'Loyalty points',
    owner: 'Payments',
    timeout: '1.5s',
    limits: [{ rate: '20/10s', by: 'user', exceptions: [{ value: 'vip', rate: 'unlimited' }] }],
    breaker: { window: '10 calls' },
    retry: { attempts: 2, backoff: '1m' },
    degrade: { tier: 1, when: 'errorRate > 30% for 1m', steps: ['50%', '100%'] },
  };
  expect(onWire(rule)).toEqual({
    degrade: { tier: 1, mode: 'enforce' },
    limits: [
      {
        algorithm: 'token-bucket',
        name: 'token-bucket by user',
        by: 'user',
        showValues: false,
        scope: 'instance',
        mode: 'enforce',
        shedAtPercent: 80,
        reservePercent: 0,
        rate: { count: 20, periodMs: 10_000 },
        cost: 1,
        exceptions: [{ value: 'vip' }],
        burst: 20,
        warmUpMs: 0,
      },
    ],
    breaker: {
      errorRatePercent: 50,
      minCalls: 10,
      window: { calls: 10 },
      openForMs: 5000,
      maxOpenForMs: 5000,
      probes: 1,
      rampUpMs: 0,
      mode: 'enforce',
    },
    timeout: { afterMs: 1500 },
    retry: { attempts: 2, backoffMs: 60_000, maxBackoffMs: 60_000, budgetPercent: 20, mode: 'enforce' },
  });
});

it.each([
  {},
  { limits: [], ignoreCode: ['breaker'] },
  { limits: [{ rate: '0/s', burst: 0, cost: 0.5, reserve: '100%', warmUp: '1ms' }] },
  {
    limits: [
      { algorithm: 'leaky-bucket', rate: '0.5/d', maxWait: '0s', by: 'a', exceptions: [{ value: 1, rate: '1/s' }] },
    ],
  },
  { limits: ['fixed-window', 'sliding-window'].map((algorithm) => ({ algorithm, rate: '1/ms', scope: 'fleet' })) },
  {
    limits: [
      { algorithm: 'concurrency', max: 0, by: 'a', exceptions: [{ value: 'b', max: 0 }] },
      { algorithm: 'adaptive' },
    ],
  },
  { breaker: { slowCall: '1ms', slowCallRate: '100%', window: '100000 calls', rampUp: '1d', mode: 'shadow' } },
  { fallback: { value: null, on: ['open'], lastGood: { maxAge: '1m' }, page: { body: 'Closed' } } },
])('compiles %j to a rule that an SDK can read', (rule) => {
  expect(compiledRuleSchema.parse(onWire(rule))).toEqual(onWire(rule));
});
