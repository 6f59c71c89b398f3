import { setTimeout as sleep } from 'node:timers/promises';
import type { DataSource } from 'typeorm';

/** Tries a transaction, so that it waits for as long as a change would. */
export function isDatabaseUp(database: DataSource, patienceMs: number): Promise<boolean> {
  const answered = database.transaction(() => Promise.resolve(true)).catch(() => false);
  return Promise.race([answered, sleep(patienceMs, false, { ref: false })]);
}
