import { describe, expect, it } from 'vitest';
import type { Rule } from '../rule/types.js';
import { CAPABILITIES } from '../wire/capabilities.js';
import { enforcedRule } from '../wire/enforced-rule.js';
import { RELEASED_CAPABILITIES } from '../wire/released-rule.js';
import { codeWarnings, unenforcedWarnings } from './rule-warnings.js';

const allBut = (...lacks: string[]) => CAPABILITIES.filter((name) => !lacks.includes(name));
const instance = (sdk: string, ...lacks: string[]) => ({ sdk, capabilities: allBut(...lacks) });

describe('parts that instances lack', () => {
  const rules: { key: string; rule: Rule }[] = [
    { key: 'a', rule: { retry: { attempts: 2 }, limits: [{ rate: '1/s', scope: 'fleet' }] } },
    { key: 'b', rule: { retry: { attempts: 3 } } },
    { key: 'c', rule: { timeout: '1s' } },
  ];

  it('are named once each, with their keys, counts and SDKs', () => {
    const fleet = [instance('z/1', 'retry'), instance('y/1', 'retry', 'limits.scope', 'breaker'), instance('node/1')];
    expect(unenforcedWarnings('s', rules, fleet).map(({ keys, text }) => [keys, text])).toEqual([
      [['a'], '1 of 3 instances (y/1) will not enforce "scope: fleet", so each of them allows the whole quota'],
      [['a', 'b'], '2 of 3 instances (y/1, z/1) will not enforce retry'],
    ]);
  });

  it('are not known with no instance', () => {
    expect(unenforcedWarnings('s', rules, [])).toEqual([]);
  });

  it('do not include showValues, which the release does without declaring it', () => {
    const rule: Rule = { limits: [{ rate: '1/s', by: 'plan', showValues: true }] };
    const released = { sdk: 'node/0.1.0', capabilities: RELEASED_CAPABILITIES };
    expect(unenforcedWarnings('s', [{ key: 'a', rule }], [released])).toEqual([]);
  });

  it('are left out of the rule as it is written', () => {
    const rule: Rule = {
      owner: 'me',
      timeout: '1s',
      retry: { attempts: 2 },
      limits: [
        { rate: '1/s', by: 'ip' },
        { rate: '2/s', warmUp: '1m' },
      ],
      fallback: { value: 1, lastGood: { maxAge: '1m' } },
    };
    expect(enforcedRule(rule, allBut('retry', 'limits.by', 'limits.warmUp', 'fallback.lastGood'))).toStrictEqual({
      owner: 'me',
      timeout: '1s',
      limits: [{ rate: '2/s' }],
      fallback: { value: 1 },
    });
    expect(enforcedRule(rule, [])).toStrictEqual({ owner: 'me' });
  });
});

describe('parts from code', () => {
  const limits: Rule['limits'] = [
    { rate: '5/h', by: 'userId' },
    { algorithm: 'concurrency', max: 3 },
  ];
  const versions = [
    { rule: { limits, timeout: '1s' } as Rule, count: 2 },
    { rule: { limits } as Rule, count: 1 },
  ];
  const after: Rule = { limits: [{ rate: '100/s' }], ignoreCode: ['timeout'] };

  it('are counted over every version of the code that has them', () => {
    const changes = ['a', 'b'].map((key) => ({ key, before: {}, after, versions }));
    expect(codeWarnings('s', changes, 4).map(({ keys, text }) => [keys, text])).toEqual([
      [['a', 'b'], 'this replaces all the limits (5/h by userId, 3 at once) in the code of 3 of 4 instances'],
      [['a', 'b'], 'ignoreCode switches off the timeout in the code of 2 of 4 instances'],
    ]);
  });

  it('are not warned of again once they are out of force', () => {
    expect(codeWarnings('s', [{ key: 'a', before: after, after: { ...after, owner: 'me' }, versions }], 3)).toEqual([]);
  });
});
