import { expect, it } from 'vitest';
import type { Rule } from '../rule/types.js';
import { CAPABILITIES, cutRule, knownCapabilities, neededCapabilities } from './capabilities.js';
import { compileRule } from './compile.js';
import { compiledRuleSchema, FEATURES, LIMITS } from './compiled-rule.js';
import { RELEASED_CAPABILITIES, releasedRule } from './released-rule.js';

const EVERYTHING: Rule = {
  degrade: { by: 'user', tier: 1, mode: 'shadow' },
  limits: [
    { rate: '5/s', by: 'user', scope: 'fleet', warmUp: '1s', exceptions: [{ value: 'a', rate: '9/s', burst: 9 }] },
    { algorithm: 'leaky-bucket', rate: '5/s', maxWait: '1s', name: 'queue', cost: 2, shedAt: '50%', reserve: '5%' },
    { algorithm: 'fixed-window', rate: '5/s', mode: 'shadow' },
    { algorithm: 'sliding-window', rate: '5/s' },
    { algorithm: 'concurrency', max: 2, queue: 1 },
    { algorithm: 'adaptive', min: 1, initial: 2, max: 3 },
  ],
  breaker: { rampUp: '1s', errorCount: 3 },
  timeout: '1s',
  retry: { attempts: 2 },
  fallback: { value: { any: 1 }, on: ['open'], lastGood: { maxAge: '1m' }, page: { body: 'Soon' } },
};
const without = (rule: Rule, ...names: string[]) =>
  cutRule(
    compileRule(rule),
    CAPABILITIES.filter((name) => !names.includes(name)),
  );

it('names what a rule needs', () => {
  expect(neededCapabilities(compileRule(EVERYTHING))).toEqual(RELEASED_CAPABILITIES);
  expect(neededCapabilities(compileRule({ degrade: { by: 'user' }, limits: [{ rate: '1/s' }] }))).toEqual([
    'limits.token-bucket',
  ]);
  expect(knownCapabilities(['timeout', 'hedge', 'breaker', 'timeout'])).toEqual(['breaker', 'timeout']);
});

it.each(RELEASED_CAPABILITIES)('leaves a valid rule that does not need %s, and says that it is missing', (name) => {
  const { guards, missing } = without(EVERYTHING, name);
  expect(missing).toEqual([name]);
  expect(neededCapabilities(compiledRuleSchema.parse(guards))).not.toContain(name);
});

it('always sends the switch its cohorts and its shadow mode', () => {
  expect(cutRule(compileRule(EVERYTHING), []).guards).toEqual({ degrade: EVERYTHING.degrade });
});

it("never turns a quota for each user into one for all, nor switches off the code's limits unasked", () => {
  expect(without({ limits: [{ rate: '5/s', by: 'user' }] }, 'limits.by').guards).toEqual({});
  expect(cutRule(compileRule({ limits: [] }), []).guards).toEqual({ limits: [] });
});

it('keeps a fleet limit as a limit for each instance', () => {
  expect(without({ limits: [{ rate: '5/s', scope: 'fleet' }] }, 'limits.scope').guards).toEqual(
    compileRule({ limits: [{ rate: '5/s' }] }),
  );
});

it('names no section in ignoreCode that the instance does not know', () => {
  expect(without({ ignoreCode: ['retry', 'limits', 'degrade'] }, 'retry').guards).toEqual({
    ignoreCode: ['limits', 'degrade'],
  });
});

it('sends release 0.1.0 all that it enforces, and nothing else', () => {
  const later: Rule = {
    ...EVERYTHING,
    description: 'Points',
    owner: 'team',
    ignoreCode: ['timeout'],
    degrade: { ...EVERYTHING.degrade, when: 'errorRate > 5%', steps: ['100%'] },
    limits: EVERYTHING.limits.map((limit) => (limit.by ? { ...limit, showValues: true } : limit)),
  };
  expect(releasedRule(later)).toEqual({ rule: EVERYTHING, missing: ['ignoreCode', 'limits.showValues'] });
});

// If this fails, mark the new field with `feature` and make it optional: an SDK that is out there would refuse it.
it('never adds a field that an instance is sent without having declared it', () => {
  const { degrade, breaker, timeout, retry, fallback } = compiledRuleSchema.shape;
  const guards = [degrade, breaker, timeout, retry, fallback].map((section) => section.unwrap());
  const unasked = [...guards, ...Object.values(LIMITS).slice(0, 6)].map(
    ({ shape }) => Object.values(shape).filter((type) => !FEATURES.has(type) || !type.isOptional()).length,
  );
  expect(unasked).toEqual([3, 12, 1, 5, 2, 12, 11, 10, 10, 11, 10]);
});
