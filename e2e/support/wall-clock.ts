import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { scratchFolder } from './processes.js';

export const YEAR_MS = 365 * 86_400_000;

export interface WallClock {
  /** Give these to each Node process that is to read this clock. The embedded database reads it too. */
  variables: Record<string, string>;
  /** Zero puts it right. */
  setAhead(ms: number): void;
}

/** A wall clock that a test can step, with no root. */
export function steppableClock(): WallClock {
  const file = join(scratchFolder(), 'ahead');
  const preload = pathToFileURL(join(import.meta.dirname, 'wall-clock-preload.js'));
  const setAhead = (ms: number): void => {
    writeFileSync(`${file}.new`, String(ms));
    renameSync(`${file}.new`, file);
  };
  setAhead(0);
  return { variables: { NODE_OPTIONS: `--import=${preload.href}`, TEST_CLOCK_FILE: file }, setAhead };
}
