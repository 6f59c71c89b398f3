// The rows of a limit's `by` values, in bounded memory. A value is known by a seeded 52-bit fingerprint, so its
// length costs nothing to keep. Open addressing in typed arrays leaves the garbage collector nothing to trace.
import { randomInt } from 'node:crypto';
import { avalanche } from '@spillway/contract';
import { Row } from './row.js';

const MOST_BYTES = 40_000_000;
/** Shards grow one at a time, which keeps each pause to a few milliseconds. */
const SHARDS = 16;
const FULL_LOAD = 0.8;
const REBUILT_LOAD = 0.55;
const FIRST_SLOTS = 8;
/** Up to here a shard grows even if its rows are idle, since rebuilding a tiny one would cost more than it frees. */
const SMALL_SLOTS = 512;
const EVICTION_SAMPLE = 16;
/** A row's version is one byte. A row that is unused for more changes than this skips the oldest ones. */
const VERSIONS = 256;

/** How much a row has in use: 0 if it can be forgotten at no loss, `Infinity` if it must not be. */
type Weigh = (row: Row, now: number) => number;

/** Linear probing. Each slot is a fingerprint, or 0 if it is empty, followed by a row. */
class Shard {
  readonly cells: Float64Array;
  /** How many of the table's changes each slot's row has been through. */
  readonly versions: Uint8Array;
  filled = 0;

  constructor(
    readonly slots: number,
    private readonly stride: number,
  ) {
    this.cells = new Float64Array(slots * stride);
    this.versions = new Uint8Array(slots);
  }

  printAt(slot: number): number {
    return this.cells[slot * this.stride] ?? 0;
  }

  homeOf(print: number): number {
    return Math.floor(((print >>> 0) / 2 ** 32) * this.slots);
  }

  after(slot: number): number {
    return slot + 1 === this.slots ? 0 : slot + 1;
  }

  /** The slot that holds `print`, or the empty one where it belongs. */
  find(print: number): number {
    let slot = this.homeOf(print);
    for (let found = this.printAt(slot); found !== print && found !== 0; found = this.printAt(slot)) {
      slot = this.after(slot);
    }
    return slot;
  }

  claim(slot: number, print: number, version: number): void {
    this.cells[slot * this.stride] = print;
    this.versions[slot] = version;
    this.filled++;
  }

  point(row: Row, slot: number): Row {
    row.cells = this.cells;
    row.start = slot * this.stride + 1;
    return row;
  }

  /** Moves later entries back over the gap, so that linear probing still finds them. */
  remove(removed: number): void {
    const { cells, stride, slots } = this;
    let gap = removed;
    for (let slot = this.after(gap); this.printAt(slot) !== 0; slot = this.after(slot)) {
      const fromHome = (slot - this.homeOf(this.printAt(slot)) + slots) % slots;
      if (fromHome < (slot - gap + slots) % slots) continue;
      cells.copyWithin(gap * stride, slot * stride, (slot + 1) * stride);
      this.versions.copyWithin(gap, slot, slot + 1);
      gap = slot;
    }
    cells.fill(0, gap * stride, (gap + 1) * stride);
    this.filled--;
  }
}

export class ValueTable {
  private readonly shards = new Array<Shard | undefined>(SHARDS).fill(undefined);
  private readonly lowSeed = randomInt(2 ** 32) | 0;
  private readonly highSeed = randomInt(2 ** 32) | 0;
  private readonly mostSlots: number;
  private readonly found = new Row(new Float64Array(0));
  private readonly visited = new Row(new Float64Array(0));
  /** Indexed by the version that each change starts from. */
  private readonly changes: ((row: Row) => void)[] = [];
  private version = 0;

  constructor(
    private readonly width: number,
    private readonly weigh: Weigh,
    mostBytes = MOST_BYTES,
  ) {
    this.mostSlots = Math.floor(mostBytes / SHARDS / ((width + 1) * Float64Array.BYTES_PER_ELEMENT + 1));
  }

  /** The value's row, good until the next call; undefined if the table is full of rows that must be kept. */
  rowOf(value: string, now: number): Row | undefined {
    const { length } = value;
    let low = this.lowSeed;
    let high = this.highSeed ^ length;
    for (let index = 0; index < length; index += 2) {
      const code = value.charCodeAt(index) | (index + 1 < length ? value.charCodeAt(index + 1) << 16 : 0);
      low = Math.imul(low ^ code, 0x9e3779b1);
      low ^= low >>> 15;
      high = Math.imul(high ^ code, 0x85ebca77) + low;
      high ^= high >>> 13;
    }
    high = avalanche(high);
    const print = ((high >>> 12) + 1) * 2 ** 32 + avalanche(low);
    const shardIndex = high & (SHARDS - 1);
    const shard = (this.shards[shardIndex] ??= new Shard(FIRST_SLOTS, this.width + 1));
    const slot = shard.find(print);
    if (shard.printAt(slot) !== 0) return this.open(shard, slot, this.found);
    if (shard.filled < shard.slots * FULL_LOAD) return this.add(shard, slot, print);
    const roomy = shard.slots < this.mostSlots ? this.rebuild(shard, now) : this.evictNear(shard, print, now);
    if (roomy === undefined) return undefined;
    this.shards[shardIndex] = roomy;
    return this.add(roomy, roomy.find(print), print);
  }

  get size(): number {
    return this.shards.reduce((rows, shard) => rows + (shard?.filled ?? 0), 0);
  }

  /** Each row takes the change when it is next read, since walking a million at once would stall the app. */
  changeAll(change: (row: Row) => void): void {
    this.changes[this.version] = change;
    this.version = (this.version + 1) % VERSIONS;
  }

  private open(shard: Shard, slot: number, row: Row): Row {
    shard.point(row, slot);
    for (let at = shard.versions[slot] ?? 0; at !== this.version; shard.versions[slot] = at = (at + 1) % VERSIONS) {
      this.changes[at]?.(row);
    }
    return row;
  }

  private visit(shard: Shard, visit: (row: Row, print: number) => void): void {
    for (let slot = 0; slot < shard.slots; slot++) {
      const print = shard.printAt(slot);
      if (print !== 0) visit(this.open(shard, slot, this.visited), print);
    }
  }

  private add(shard: Shard, slot: number, print: number): Row {
    shard.claim(slot, print, this.version);
    return shard.point(this.found, slot);
  }

  /** A shard sized for the rows that are in use, without the idle ones. */
  private rebuild(old: Shard, now: number): Shard {
    let inUse = 0;
    this.visit(old, (row) => (inUse += this.weigh(row, now) > 0 ? 1 : 0));
    const wanted = Math.max(Math.ceil(inUse / REBUILT_LOAD), Math.min(old.slots * 2, SMALL_SLOTS));
    const shard = new Shard(Math.min(wanted, this.mostSlots), this.width + 1);
    this.visit(old, (row, print) => {
      if (this.weigh(row, now) > 0) this.add(shard, shard.find(print), print).copyFrom(row, this.width);
    });
    return shard;
  }

  /** Forgets the least used of a few rows. */
  private evictNear(shard: Shard, print: number, now: number): Shard | undefined {
    let lightest = -1;
    let least = Infinity;
    for (let slot = shard.homeOf(print), seen = 0; seen < EVICTION_SAMPLE && least > 0; slot = shard.after(slot)) {
      if (shard.printAt(slot) === 0) continue;
      const weight = this.weigh(this.open(shard, slot, this.visited), now);
      if (weight < least) [lightest, least] = [slot, weight];
      seen++;
    }
    if (lightest < 0) return undefined;
    shard.remove(lightest);
    return shard;
  }
}
