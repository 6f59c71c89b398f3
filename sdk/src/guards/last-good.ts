import { createHash } from 'node:crypto';
import type { Compiled } from '@spillway/contract';
import { Chain, type Link } from './chain.js';
import { copyData } from './copy-data.js';

/**
 * Longer cache keys are hashed. A key that is kept as it is must be shorter than a digest, so that the two never
 * collide.
 */
const DIGEST_LENGTH = 128;

const idOf = (cacheKey: string): string =>
  cacheKey.length < DIGEST_LENGTH ? cacheKey : createHash('sha512').update(cacheKey, 'utf16le').digest('hex');

interface Kept extends Link<Kept> {
  readonly id: string;
  value: unknown;
  keptAt: number;
}

/**
 * The latest good answer for each cache key. The oldest go first, by age and by number. Answers are copied in and out,
 * so that what one caller adds to its own never reaches another.
 */
export class LastGood {
  private readonly byKey = new Map<string, Kept>();
  private readonly byAge = new Chain<Kept>();
  private maxAgeMs = 0;
  private maxEntries = 0;

  configure({ maxAgeMs, maxEntries }: NonNullable<Compiled<'fallback'>['lastGood']>, now: number): this {
    this.maxAgeMs = maxAgeMs;
    this.maxEntries = maxEntries;
    this.trim(now);
    return this;
  }

  keep(cacheKey: string, value: unknown, now: number): void {
    const id = idOf(cacheKey);
    const kept: Kept = { id, value: copyData(value), keptAt: now, previous: undefined, next: undefined };
    const older = this.byKey.get(id);
    if (older !== undefined) this.byAge.remove(older);
    this.byKey.set(id, kept);
    this.byAge.push(kept);
    this.trim(now);
  }

  find(cacheKey: string, now: number): { value: unknown; ageMs: number } | undefined {
    this.trim(now);
    const kept = this.byKey.get(idOf(cacheKey));
    return kept && { value: copyData(kept.value), ageMs: now - kept.keptAt };
  }

  private trim(now: number): void {
    for (let oldest = this.byAge.first; oldest !== undefined; oldest = this.byAge.first) {
      if (this.byAge.size <= this.maxEntries && now - oldest.keptAt <= this.maxAgeMs) return;
      this.byAge.remove(oldest);
      this.byKey.delete(oldest.id);
    }
  }
}
