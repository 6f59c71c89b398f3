import { expect, it } from 'vitest';
import { isRecentRuleEdit } from './emergency-revert.js';

const DAY_MS = 86_400_000;
const entry = { kind: 'rule', action: 'rule.update', before: { timeout: '1s' }, after: {}, at: new Date(0) } as any;

it('counts an edit of a rule as recent for a day, and no edit of a setting', () => {
  expect([DAY_MS, DAY_MS + 1].map((now) => isRecentRuleEdit(entry, now))).toEqual([true, false]);
  expect(isRecentRuleEdit({ ...entry, kind: 'setting' }, 0)).toBe(false);
});
