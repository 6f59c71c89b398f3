import { expect, it } from 'vitest';
import { keyInCode } from './key-in-code.js';

it('groups instances by the rule of one key, and counts those of which it cannot tell', () => {
  const pay = (rule) => ({ key: 'pay', rule });
  const reports = new Map([
    ['old', { rules: [pay({ timeout: '1s' })], complete: true }],
    ['differs elsewhere', { rules: [{ key: 'other', rule: {} }, pay({ timeout: '1s' })], complete: false }],
    ['has none', { rules: [], complete: true }],
    ['cut short', { rules: [], complete: false }],
    ['later SDK', { rules: [pay({ hedge: {} })], complete: true }],
  ]);
  const records = [...reports.keys(), undefined].map((codeHash, at) => ({ id: `i${at}`, codeHash }));
  reports.set('nobody runs it', { rules: [pay({ timeout: '9s' })], complete: true });
  expect(keyInCode('pay', records, reports)).toEqual({
    versions: [
      { rule: { timeout: '1s' }, count: 2, instances: ['i0', 'i1'] },
      { rule: {}, count: 1, instances: ['i2'] },
    ],
    unknown: 3,
  });
});
