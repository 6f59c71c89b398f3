// PGlite has no checkpointer, so nothing in it limits the write-ahead log.
import { closeSync, openSync, readdirSync, readSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const MB = 1024 ** 2;
const SEGMENT_BYTES = 16 * MB;
const SEGMENT_NAME = /^[0-9A-F]{24}$/;
const SPARE_SEGMENTS = 2;

export const CHECKPOINT_AFTER_BYTES = 24 * MB;
const CHECKPOINT_AFTER_MS = 30_000;

export const WAL_SETTINGS = {
  // A checkpoint keeps this much for reuse, so that on a full disk a change still finds room in the log.
  min_wal_size: '64MB',
  max_wal_size: '64MB',
  // A restore, or the build of an index, is one long statement. At this level it is synced and not logged.
  wal_level: 'minimal',
  max_wal_senders: '0',
  // Otherwise each checkpoint writes a new file, and ends the database if the disk is full.
  max_active_replication_origins: '0',
};

export interface SinceCheckpoint {
  walBytes: number;
  elapsedMs: number;
}

/** Only a large log is a reason to delay a transaction. */
export function isCheckpointDue({ walBytes, elapsedMs }: SinceCheckpoint, isInTransaction: boolean): boolean {
  return walBytes >= CHECKPOINT_AFTER_BYTES || (walBytes > 0 && elapsedMs >= CHECKPOINT_AFTER_MS && !isInTransaction);
}

export const isSegment = (name: string): boolean => SEGMENT_NAME.test(name);

/** A segment that waits for reuse has a new name, but its first page still gives its old place in the log. */
function isSpare(wal: string, name: string): boolean {
  const header = Buffer.alloc(16);
  const file = openSync(join(wal, name), 'r');
  try {
    readSync(file, header, 0, header.length, 0);
  } finally {
    closeSync(file);
  }
  const place = (BigInt(`0x${name.slice(8, 16)}`) << 32n) + BigInt(`0x${name.slice(16)}`) * BigInt(SEGMENT_BYTES);
  return header.readBigUInt64LE(8) < place;
}

/** PostgreSQL never deletes a spare segment, and a folder that ran with a larger limit has up to 1 GB of them. */
export function removeSurplusSegments(folder: string): void {
  const wal = join(folder, 'pg_wal');
  const names = readdirSync(wal).filter(isSegment).sort();
  const lastInUse = names.findLastIndex((name) => !isSpare(wal, name));
  for (const name of names.slice(lastInUse + 1 + SPARE_SEGMENTS)) rmSync(join(wal, name));
}
