import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { sql } from './postgres.js';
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

/** Gives a database a wall clock that a test can step: functions that come before PostgreSQL's own in its search path. */
export async function steppableDatabaseClock(url: string): Promise<(aheadMs: number) => Promise<unknown>> {
  await sql(
    url,
    `CREATE SCHEMA stepped;
     CREATE TABLE stepped.clock AS SELECT interval '0' AS ahead;
     CREATE FUNCTION stepped.clock_timestamp() RETURNS timestamptz LANGUAGE sql AS 'SELECT pg_catalog.clock_timestamp() + ahead FROM stepped.clock';
     CREATE FUNCTION stepped.now() RETURNS timestamptz LANGUAGE sql AS 'SELECT pg_catalog.now() + ahead FROM stepped.clock';
     ALTER DATABASE ${new URL(url).pathname.slice(1)} SET search_path = public, stepped, pg_catalog`,
  );
  return (aheadMs) => sql(url, 'UPDATE stepped.clock SET ahead = $1', [`${aheadMs} ms`]);
}
