import { expect, it } from 'vitest';
import { rulesDue } from './rules-due.js';

const offered = { epoch: 2, revision: 5, hash: 'a' };
const holding = (change) => ({ standing: { applied: { ...offered, ...change } } });

it.each([
  ['nothing', { standing: { applied: null } }, 'now'],
  ['an older revision', holding({ revision: 4 }), 'now'],
  ['a higher revision of an older epoch', holding({ epoch: 1, revision: 9 }), 'now'],
  ['the same', holding({}), 'never'],
  ['the same, and asks for the whole', { ...holding({}), whole: true }, 'now'],
  ['another hash', holding({ hash: 'b' }), 'after the wait'],
  ['a newer revision', holding({ revision: 6 }), 'never'],
  ['nothing, having refused it', { standing: { applied: null, refused: { ...offered, reason: '' } } }, 'never'],
  ['nothing, and is leaving', { standing: { applied: null }, leaving: true }, 'never'],
])('for an instance that holds %s', (_, request, due) => {
  expect(rulesDue(offered, request, false)).toBe(due);
  expect(rulesDue(offered, request, true)).toBe('never');
});
