import { DeferredWork } from '@spillway/sdk/deferred';
import pg from 'pg';
import { onTestFinished, vi } from 'vitest';

/** A started worker for the key `points`, with a pool of its own, until the test ends. `Work` may be another release's. */
export async function startWorker(spillway, url: string, options = {}, Work = DeferredWork) {
  const database = new pg.Pool({ connectionString: url, max: 3 });
  const replay = vi.fn<(payload, context) => unknown>();
  const logger = { info: vi.fn(), warn: vi.fn() };
  const work = new Work(spillway, { key: 'points', database, rate: '1000/s', replay, logger, ...options });
  onTestFinished(() => work.stop().then(() => database.end()));
  await work.start();
  return {
    work,
    replay,
    logger,
    defer: (id: string, payload: unknown = {}) => work.defer(database, { id, payload }),
    replayed: () => replay.mock.calls.map(([, { idempotencyKey }]) => idempotencyKey).sort(),
  };
}
