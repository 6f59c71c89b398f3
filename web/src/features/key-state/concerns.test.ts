import { expect, test } from 'vitest';
import { concernsOf } from './concerns';

const held = (key, percent, source = 'manual'): any => ({
  service: 'shop',
  key,
  state: { percent, holds: [{ source, percent }] },
});
const measured = (key, figures, open = 0): any => ({
  service: 'shop',
  key,
  figures: { calls: 100, realCalls: 100, errorRate: 0, counts: {}, ...figures },
  breakers: { open, halfOpen: 0, instances: 3 },
});
const keysOf = (concerns) => concerns.map(({ key }) => key);

test('what needs a person comes first, then what is failing, then what is degraded or limited', () => {
  const asking: any = { service: 'shop', key: 'risk', askedAt: '2026-01-01T03:12:00Z', why: { code: 'asking' } };
  const summaries = [
    measured('login', { counts: { limited: 30 } }),
    measured('stock', { errorRate: 40 }),
    measured('tax', {}, 2),
  ];
  expect(keysOf(concernsOf([held('ads', 50), held('points', 100)], summaries, [asking]))).toEqual([
    'risk',
    'stock',
    'tax',
    'points',
    'ads',
    'login',
  ]);
});

test('a healthy key, a stray error and one failure in two calls are no concern', () => {
  expect(
    concernsOf(
      [],
      [measured('a', {}), measured('b', { errorRate: 1 }), measured('c', { errorRate: 50, realCalls: 2 })],
    ),
  ).toEqual([]);
});

test('a key that only a level holds is left to the level, unless it is failing too', () => {
  expect(
    keysOf(concernsOf([held('ads', 100, 'level'), held('points', 100, 'level')], [measured('points', {}, 1)])),
  ).toEqual(['points']);
});
