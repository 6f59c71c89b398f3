import { expect, it, onTestFinished, vi } from 'vitest';
import { Lineage } from './lineage.js';

it('still knows a lost revision while the database does not answer', async () => {
  const now = vi.spyOn(performance, 'now').mockReturnValue(1);
  onTestFinished(() => now.mockRestore());
  const transaction = vi.fn().mockResolvedValueOnce([{ isBeyond: false, changedAt: new Date(5) }]);
  const lineage = new Lineage({ transaction: transaction.mockRejectedValue(new Error('away')) });
  const current = { env: 'production', service: 'shop', epoch: 1, revision: 10, hash: 'a.now' };
  const held = { epoch: 1, revision: 9, hash: 'b.lost' };
  expect(await lineage.hasDiverged(current, held)).toBe(true);

  now.mockReturnValue(60_000);
  await vi.waitUntil(async () => (await lineage.hasDiverged(current, held), transaction.mock.calls.length > 1));
  expect(await lineage.hasDiverged(current, held)).toBe(true);
  expect(await lineage.hasDiverged(current, { ...held, revision: 8 })).toBe(false);
});
