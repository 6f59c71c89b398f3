import type { Algorithm, CompiledLimit } from '@spillway/contract';
import type { Clock } from '../time/clock.js';
import { Adaptive } from './adaptive.js';
import { Concurrency } from './concurrency.js';
import { FixedWindow } from './fixed-window.js';
import { LeakyBucket } from './leaky-bucket.js';
import type { Limiter } from './limiter.js';
import { SlidingWindow } from './sliding-window.js';
import { TokenBucket } from './token-bucket.js';

/** A new algorithm takes one entry here. */
const LIMITERS: Record<Algorithm, new (clock: Clock, limit: CompiledLimit) => Limiter> = {
  'token-bucket': TokenBucket,
  'leaky-bucket': LeakyBucket,
  'fixed-window': FixedWindow,
  'sliding-window': SlidingWindow,
  concurrency: Concurrency,
  adaptive: Adaptive,
};

/** A limiter that counts in this process. It admits nothing until it has been given its figures with `retune`. */
export function createLimiter(limit: CompiledLimit, clock: Clock): Limiter {
  return new LIMITERS[limit.algorithm](clock, limit);
}
