// The machine's uptime goes on through sleep and through a restart of the server, and no step of the clock moves it.
import { existsSync, readFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { TOLERANCE_MS } from './server-time.js';

/** Only Linux names its boots. */
const BOOT_ID_FILE = '/proc/sys/kernel/random/boot_id';
const boot = existsSync(BOOT_ID_FILE) ? readFileSync(BOOT_ID_FILE, 'utf8').trim() : null;

export interface Uptime {
  boot: string | null;
  ms: number;
}

export const readUptime = (): Uptime => ({ boot, ms: uptime() * 1000 });

/** Undefined unless both were read in one boot of one machine. */
export function msBetween(earlier: Uptime, later: Uptime): number | undefined {
  return later.boot !== null && later.boot === earlier.boot && later.ms >= earlier.ms
    ? later.ms - earlier.ms
    : undefined;
}

export interface MachineClocks {
  uptime: number;
  monotonic: number;
  wall: number;
}

export function readMachineClocks(): MachineClocks {
  return { uptime: readUptime().ms, monotonic: performance.now(), wall: Date.now() };
}

/** The monotonic clock stands still while the machine sleeps. The other two must both say that it slept. */
export function sleptMs(before: MachineClocks, after: MachineClocks): number {
  const passed = Math.min(after.uptime - before.uptime, after.wall - before.wall);
  const missed = passed - (after.monotonic - before.monotonic);
  return missed > TOLERANCE_MS ? missed : 0;
}
