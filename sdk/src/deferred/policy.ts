import { check, describeFaults, keyName, positiveDuration, rate, toMs, toRate, wholeNumber } from '@spillway/contract';
import * as z from 'zod';
import type { DeferredOptions } from './types.js';

export const LONGEST_BACKOFF_MS = 3_600_000;

const aFunction = z.custom((value) => typeof value === 'function', 'must be a function');

const optionsSchema = z.strictObject({
  key: keyName,
  database: z.object({ query: aFunction }),
  replay: aFunction,
  rate: rate.refine((given) => toRate(given).count > 0, 'must be above 0').default('10/s'),
  concurrency: wholeNumber(1, 1000).default(4),
  attempts: wholeNumber(1).default(20),
  backoff: positiveDuration.default('1s'),
  isFailure: aFunction.optional(),
  claim: aFunction.optional(),
  logger: z.unknown().optional(),
});

export interface Policy {
  gapMs: number;
  concurrency: number;
  attempts: number;
  backoffMs: number;
}

/** Throws a `TypeError` that names any wrong option. */
export function policyOf(options: DeferredOptions<never>): Policy {
  const checked = check(optionsSchema, options);
  if (!checked.ok) throw new TypeError(`Deferred work: ${describeFaults(checked.faults)}`);
  const { concurrency, attempts, backoff } = checked.value;
  const { count, periodMs } = toRate(checked.value.rate);
  return { gapMs: periodMs / count, concurrency, attempts, backoffMs: toMs(backoff) };
}

/** The wait after a failed attempt, jittered over its upper half by `random`; undefined once attempts are spent. */
export function retryMs({ attempts, backoffMs }: Policy, attempt: number, random: number): number | undefined {
  if (attempt >= attempts) return undefined;
  return (Math.min(backoffMs * 2 ** (attempt - 1), LONGEST_BACKOFF_MS) * (1 + random)) / 2;
}
