import { expect, it } from 'vitest';
import { lacks } from '../support/programs.js';
import { faultRun } from './fault-run.js';
import { startCluster, startEmbedded, type World } from './fault-worlds.js';

async function comesThrough(world: World, faults: number): Promise<void> {
  const run = await faultRun(world, Number(process.env.TEST_SEED ?? 7070), 0.15);
  expect(run).toMatchObject({ failedCalls: 0, lostChanges: [], revisionsThatWentBack: 0 });
  expect(run.faults).toHaveLength(faults);
  expect(Math.min(run.calls, run.acknowledged)).toBeGreaterThan(faults);
}

it.skipIf(lacks('initdb') || lacks('redis-server'))(
  'a cluster fails no call, loses no change and never goes back, through every fault in turn',
  async () => comesThrough(await startCluster(), 11),
  400_000,
);

it(
  'an embedded server does the same through a full disk and steps of its clock',
  async () => comesThrough(await startEmbedded(), 3),
  400_000,
);
