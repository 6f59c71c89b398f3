import { expect, it } from 'vitest';
import { changedParts, partsOfList } from './parts.js';

const items = Array.from({ length: 5000 }, (_, n) => ({ id: `jobs-${n}` }));
const stored = partsOfList('instances', items);

it('holds every item once', () => {
  const ids = [...stored.values()].flatMap((json) => JSON.parse(json)).map(({ id }) => id);
  expect(ids.sort()).toEqual(items.map(({ id }) => id).sort());
});

it('rewrites one small part when an item comes or goes', () => {
  for (const next of [[{ id: 'new' }, ...items], items.slice(1)]) {
    const changed = changedParts(stored, partsOfList('instances', next));
    expect(changed).toHaveLength(1);
    expect(JSON.parse(changed[0][1]).length).toBeLessThan(items.length / 40);
  }
});

it('deletes a part that has become empty', () => {
  const one = partsOfList('instances', [{ id: 'a' }]);
  expect(changedParts(one, partsOfList('instances', []))).toEqual([[[...one.keys()][0], null]]);
});
