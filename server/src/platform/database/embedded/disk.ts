import { statfsSync } from 'node:fs';
import { join } from 'node:path';

/** The log grows by one segment of this size at a time. */
const LEAST_ROOM_BYTES = 16 * 1024 ** 2;

export const embeddedFolder = (dataDir: string): string => join(dataDir, 'database');

export function isDiskFull(folder: string): boolean {
  try {
    const { bavail, bsize } = statfsSync(folder);
    return bavail * bsize < LEAST_ROOM_BYTES;
  } catch {
    return false;
  }
}

/** PGlite's failures seldom name a full disk, so the disk itself is asked too. */
export function explainFailure(folder: string, failure: string): string {
  if (!/no space left|quota exceeded/i.test(failure) && !isDiskFull(folder)) return failure;
  return `the disk that holds ${folder} is full. Make room on it, then start Spillway again (${failure})`;
}
