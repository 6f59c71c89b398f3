import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { scratchFolder } from './processes.js';

export interface FillableDisk {
  /** Only what lies in this folder is on the disk. */
  folder: string;
  /** Give these to each Node process that is to see the disk fill. */
  variables: Record<string, string>;
  /** From now on, files can grow by only so many bytes. What they hold already can still be overwritten. */
  fill(roomBytes?: number): void;
  free(): void;
}

/** A disk that a test can fill, with no root and no mount: a preload makes Node's writes fail with ENOSPC. */
export function fillableDisk(folder = scratchFolder()): FillableDisk {
  const roomFile = join(scratchFolder(), 'room');
  const preload = pathToFileURL(join(import.meta.dirname, 'full-disk-preload.js'));
  return {
    folder,
    variables: { NODE_OPTIONS: `--import=${preload.href}`, TEST_DISK_FOLDER: folder, TEST_DISK_ROOM_FILE: roomFile },
    fill: (roomBytes = 0) => writeFileSync(roomFile, String(roomBytes)),
    free: () => rmSync(roomFile, { force: true }),
  };
}
