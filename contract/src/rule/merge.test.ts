import { describe, expect, it } from 'vitest';
import { describeCodeRules, jsonBytes, MOST_CODE_RULES_BYTES, ruleSchema } from '../index.js';
import { mergeRules, SECTIONS } from './merge.js';
import type { Rule } from './types.js';

const IN_CODE: Rule = {
  timeout: '1s',
  limits: [{ rate: '5/m', by: 'ip', exceptions: [{ value: 'secret address', rate: 'unlimited' }] }],
  breaker: { consecutiveFailures: 5 },
  retry: { attempts: 2 },
  fallback: { value: 'secret answer', on: ['open'], lastGood: { maxAge: '1m' }, page: { body: 'secret page' } },
  degrade: { by: 'userId', tier: 2 },
};

describe("a server's rule over the rule in code", () => {
  it('leaves it all in force when it is blank', () => {
    expect(mergeRules(IN_CODE, {})).toEqual(IN_CODE);
  });

  it.each<Rule>([
    { timeout: '2s' },
    { limits: [] },
    { limits: [{ rate: '9/s' }] },
    { breaker: { mode: 'shadow' } },
    { retry: { attempts: 1 } },
  ])('replaces the one section of %j', (served) => {
    expect(mergeRules(IN_CODE, served)).toEqual({ ...IN_CODE, ...served });
  });

  it('replaces the fallback and the switch field by field', () => {
    expect(mergeRules(IN_CODE, { fallback: { value: null }, degrade: { tier: 1, mode: 'shadow' } })).toEqual({
      ...IN_CODE,
      fallback: { ...IN_CODE.fallback, value: null },
      degrade: { by: 'userId', tier: 1, mode: 'shadow' },
    });
  });

  it.each(SECTIONS)('can switch off %s alone', (section) => {
    const ignoreCode = [section];
    expect(mergeRules(IN_CODE, { ignoreCode })).toEqual({ ...IN_CODE, [section]: undefined, ignoreCode });
  });

  it('keeps its own part of a section that it switches off in the code', () => {
    expect(mergeRules(IN_CODE, { ignoreCode: ['fallback'], fallback: { value: 0 } }).fallback).toEqual({ value: 0 });
  });

  it('takes no shadow mode or trigger from the switch in code', () => {
    const degrade = { by: 'id', mode: 'shadow', when: 'errorRate > 1%' } as const;
    expect(mergeRules({ degrade }, {})).toEqual({ degrade: { by: 'id' } });
  });
});

describe('the report of the rules in code', () => {
  it("holds valid rules, with every guard and none of the app's data", () => {
    const report = describeCodeRules(new Map([['pay', { ...IN_CODE, description: 'secret note' }]]));
    expect(JSON.stringify(report)).not.toContain('secret');
    expect(report.complete).toBe(true);
    expect(ruleSchema.parse(report.rules[0]?.rule)).toEqual({
      ...IN_CODE,
      limits: [{ rate: '5/m', by: 'ip', exceptions: [{ value: '#1', rate: 'unlimited' }] }],
      fallback: { ...IN_CODE.fallback, value: null, page: { body: '' } },
    });
  });

  it('keeps to its bound, and says that it is cut short', () => {
    const report = describeCodeRules(new Map(Array.from({ length: 3000 }, (_, at) => [`键-${at}`, IN_CODE])));
    expect(report.complete).toBe(false);
    expect(jsonBytes(report)).toBeLessThanOrEqual(MOST_CODE_RULES_BYTES);
    expect(jsonBytes(report)).toBeGreaterThan(MOST_CODE_RULES_BYTES - 1000);
  });
});
