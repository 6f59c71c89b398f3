import { BOUNDS, COUNTERS, LATENCY_BUCKETS, REPORT_BOUNDS, type Counter, type Report } from '@spillway/contract';
import * as z from 'zod';

/** Far above what one process does between reports, and low enough that sums stay exact. */
const MOST_COUNT = 1e9;

const isCount = (value: unknown): value is number =>
  Number.isInteger(value) && (value as number) >= 0 && (value as number) <= MOST_COUNT;

const isHistogram = (value: unknown): boolean =>
  Array.isArray(value) &&
  value.length % 2 === 0 &&
  value.length <= 2 * LATENCY_BUCKETS &&
  value.every((entry, at) => isCount(entry) && (at % 2 === 1 || entry < LATENCY_BUCKETS));

const count = z.custom<number>(isCount);
const figure = z.number().min(-1e15).max(1e15);
const name = z
  .string()
  .min(1)
  .max(BOUNDS.keyLength)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u);
const breakerState = z.enum(['closed', 'open', 'half-open']);

const keySchema = z.object({
  key: name,
  ...(Object.fromEntries(COUNTERS.map((counter) => [counter, count.optional()])) as Record<
    Counter,
    z.ZodOptional<typeof count>
  >),
  inFlight: count.optional(),
  latencySumMs: figure.min(0).optional(),
  latency: z.custom<number[]>(isHistogram).optional(),
  refusedValues: z
    .array(z.tuple([z.string().max(REPORT_BOUNDS.valueLength), count]))
    .max(REPORT_BOUNDS.refusedValues)
    .optional(),
  breaker: z.object({ state: breakerState.exclude(['closed']), reason: name }).optional(),
});

const gaugeSchema = z.tuple([name, figure]);

const transitionSchema = z.object({
  key: name,
  from: breakerState,
  to: breakerState,
  reason: name,
  measured: figure.optional(),
  threshold: figure.optional(),
  afterMs: figure,
});

const listOf = (most: number): z.ZodType<unknown[]> =>
  z.custom<unknown[]>((value) => Array.isArray(value) && value.length <= most);

const envelopeSchema = z.object({
  keys: listOf(REPORT_BOUNDS.keys),
  gauges: listOf(REPORT_BOUNDS.gauges).default([]),
  transitions: listOf(REPORT_BOUNDS.transitions).default([]),
});

/**
 * The valid entries of a report, or undefined if it is no report at all. A bad entry is left out by itself, so that one
 * broken gauge or key does not blind the triggers of all the others.
 */
export function checkReport(sent: unknown): { report: Required<Report>; badEntries: number } | undefined {
  const { data } = envelopeSchema.safeParse(sent);
  if (!data) return undefined;
  let badEntries = 0;
  const sound = <Entry>(schema: z.ZodType<Entry>, entries: unknown[]): Entry[] => {
    const kept = entries.map((entry) => schema.safeParse(entry).data).filter((entry) => entry !== undefined);
    badEntries += entries.length - kept.length;
    return kept;
  };
  const report = {
    keys: sound(keySchema, data.keys),
    gauges: sound(gaugeSchema, data.gauges),
    transitions: sound(transitionSchema, data.transitions),
  };
  return { report, badEntries };
}
