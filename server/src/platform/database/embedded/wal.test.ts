import { expect, it } from 'vitest';
import { isCheckpointDue } from './wal.js';

it.each([
  ['within a minute of a write', { walBytes: 1, elapsedMs: 45_000 }, false, true],
  ['not after each write', { walBytes: 8192, elapsedMs: 1000 }, false, false],
  ['not when nothing was written', { walBytes: 0, elapsedMs: 3_600_000 }, false, false],
  ['not in the middle of a change, for time alone', { walBytes: 1, elapsedMs: 45_000 }, true, false],
  ['in the middle of a change, when the log is large', { walBytes: 32e6, elapsedMs: 0 }, true, true],
])('a checkpoint is due %s', (_, since, isInTransaction, isDue) => {
  expect(isCheckpointDue(since, isInTransaction)).toBe(isDue);
});
