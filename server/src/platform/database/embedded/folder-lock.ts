// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- The package has no types, and importers of the server need these too.
/// <reference path="./fs-native-extensions.d.ts" />
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { tryLock } from 'fs-native-extensions';

/** Takes the data folder for this process. The kernel holds the lock, so a crash releases it. */
export function lockFolder(folder: string): () => void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const file = openSync(join(folder, 'lock'), 'a');
  if (tryLock(file)) return () => closeSync(file);
  closeSync(file);
  throw new Error(
    'another Spillway process is using it and holds its lock. Stop that one, set another SPILLWAY_DATA_DIR, or set DATABASE_URL to run several nodes',
  );
}
