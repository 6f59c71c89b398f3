import { describe, expect, it } from 'vitest';
import { snapshotAt, startMockServer } from '../../test/mock-server.js';
import { startSync } from '../../test/recording-sync.js';

async function connectedAt(first: unknown) {
  const server = await startMockServer(first);
  const started = startSync({ url: server.url, service: 'payment' });
  await expect.poll(() => server.heard('ack')).toHaveLength(1);
  /** Resolves with the answer to the last one. */
  const push = async (...snapshots: unknown[]) => {
    const expected = server.heard('ack').length + snapshots.length;
    for (const snapshot of snapshots) server.push(snapshot);
    await expect.poll(() => server.heard('ack')).toHaveLength(expected);
    return server.heard('ack').at(-1);
  };
  return { ...started, server, push };
}

describe('the order of snapshots', () => {
  it('ends on the newest when pushes arrive out of order or twice', async () => {
    const { push, seen } = await connectedAt(snapshotAt(1));
    const ack = await push(snapshotAt(4), snapshotAt(2), snapshotAt(4), snapshotAt(3));
    expect(seen.applied.map(({ revision }) => revision)).toEqual([1, 4]);
    expect(ack).toEqual({ applied: expect.objectContaining({ revision: 4 }), warnings: [] });
  });

  it('takes an empty snapshot as a value, and a broken one as none', async () => {
    const { push, percents } = await connectedAt(snapshotAt(1, { points: 100 }));
    const ack = await push(null, 'text', { ...snapshotAt(2), keys: undefined });
    expect(percents()).toEqual({ points: 100 });
    expect(ack.refused.reason).toContain('keys: is required');
    await push(snapshotAt(3));
    expect(percents()).toEqual({});
  });

  it('refuses once with a reason, keeps the last good rules, and takes the next good ones', async () => {
    const { push, seen, sync } = await connectedAt(snapshotAt(1, { points: 100 }));
    const bad = { ...snapshotAt(2), keys: 'none' };
    const ack = await push(bad, bad, bad);
    expect(ack).toMatchObject({
      applied: { revision: 1 },
      refused: { revision: 2, reason: expect.stringContaining('keys: must be a list') },
    });
    expect([seen.applied.length, seen.warnings.length, sync.status().revision]).toEqual([1, 1, 1]);
    expect((await push(snapshotAt(3))).refused).toBeUndefined();
    expect(sync.status().warnings).toEqual([]);
  });

  it("refuses another service's snapshot", async () => {
    const { push } = await connectedAt(snapshotAt(1));
    expect((await push(snapshotAt(2, {}, { service: 'search' }))).refused.reason).toBe(
      'it is for search in production',
    );
  });

  it('keeps a kill switch when the database goes back in time, until a new epoch', async () => {
    const { server, push, percents, sync } = await connectedAt(snapshotAt(5, { points: 100 }));
    server.snapshot = snapshotAt(3, { points: 0 });
    server.io.disconnectSockets();
    await expect.poll(() => server.heard('ack').at(-1).warnings.join()).toContain('new-epoch');
    expect(percents()).toEqual({ points: 100 });
    await push(snapshotAt(2, { points: 0 }, { epoch: 2 }));
    expect(percents()).toEqual({ points: 0 });
    expect(sync.status()).toMatchObject({ revision: 2, warnings: [] });
  });
});
