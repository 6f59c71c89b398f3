import { expect, it } from 'vitest';
import { Turns } from './turns.js';
import { MOST_TIMES_GIVING_WAY, Vacuum } from './vacuum.js';

it('gives way to changes, but not for ever', async () => {
  const outcomes = [];
  let isCancelWanted = false;
  const engine = {
    wantCancel: (isWanted) => void (isCancelWanted = isWanted),
    query: async (sql) => {
      if (!sql.startsWith('VACUUM')) return { rows: [{ name: 'history' }] };
      vacuum.giveWay();
      outcomes.push(isCancelWanted ? 'cancelled' : 'done');
      if (isCancelWanted) throw Object.assign(new Error('cancelled'), { code: '57014' });
    },
  };
  const vacuum = new Vacuum(engine, new Turns());
  for (let round = 0; round < MOST_TIMES_GIVING_WAY + 2; round++) await vacuum.runOnce();
  expect(outcomes).toEqual([...Array(MOST_TIMES_GIVING_WAY).fill('cancelled'), 'done', 'cancelled']);
});
