// This node's totals in Prometheus's text format.
import { latencyBucket, latencyBucketStart, type Counter } from '@spillway/contract';
import { Registry, type Metric } from 'prom-client';
import { mergeGauges } from './frame.js';
import { Span } from './live-window.js';
import { figuresOf, histogramOf } from './sample.js';
import { BREAKER_KEPT_MS } from './service-collector.js';
import type { ServiceTotals } from './totals.js';

const FAMILIES = {
  spillway_calls_total: ['counter', 'Calls, by how they ended or why they were refused.'],
  spillway_events_total: [
    'counter',
    'Probes, retries, fallbacks, missing attributes and what shadow guards would have done.',
  ],
  spillway_call_duration_seconds: ['histogram', 'The latency of real calls.'],
  spillway_in_flight: ['gauge', 'Real calls that are running.'],
  spillway_breakers: ['gauge', 'Instances whose breaker is not closed.'],
  spillway_gauge: ['gauge', "The app's own gauges, as the mean over instances."],
  spillway_metrics_dropped_total: ['counter', 'Reports, or entries in them, that were dropped.'],
  spillway_background_failures_total: ['counter', "Failed runs of this node's background work. Its log names each."],
} as const;

type Family = keyof typeof FAMILIES;
type Labels = Record<string, string>;
type Add = (family: Family, labels: Labels, value: number, suffix?: string) => void;

const OUTCOMES = new Set<string>([
  'ok',
  'errors',
  'timeouts',
  'allowed',
  'degraded',
  'limited',
  'open',
] satisfies Counter[]);

/** Doubling from about 1 ms to 33 s. Each is an edge of the SDK's own buckets, so the counts are exact. */
const EDGES = Array.from({ length: 16 }, (_, doublings) => latencyBucket(1.03 * 2 ** doublings));

function addCounters({ env, service, keys, dropped }: ServiceTotals, add: Add): void {
  for (const [key, { sample }] of keys) {
    const labels = { env, service, key };
    const { counts } = figuresOf([sample], 1);
    // Zeros too, since a series that appears with its first failure hides that failure from rate().
    for (const outcome of OUTCOMES)
      add('spillway_calls_total', { ...labels, outcome }, counts[outcome as Counter] ?? 0);
    for (const [event, count] of Object.entries(counts)) {
      if (!OUTCOMES.has(event)) add('spillway_events_total', { ...labels, event }, count);
    }
    const { below, count, sumMs } = histogramOf(sample, EDGES);
    if (count === 0) continue;
    const bounds = [...EDGES.map((edge) => (latencyBucketStart(edge) / 1000).toFixed(6)), '+Inf'];
    for (const [at, le] of bounds.entries())
      add('spillway_call_duration_seconds', { ...labels, le }, below[at] ?? count, '_bucket');
    add('spillway_call_duration_seconds', labels, sumMs / 1000, '_sum');
    add('spillway_call_duration_seconds', labels, count, '_count');
  }
  for (const [cause, count] of Object.entries(dropped))
    add('spillway_metrics_dropped_total', { env, service, cause }, count);
}

function addGauges({ env, service, latest }: ServiceTotals, add: Add, now: number): void {
  const span = new Span(
    latest.filter(({ second }) => now - second * 1000 < BREAKER_KEPT_MS),
    1,
    now / 1000,
  );
  for (const key of span.keys()) add('spillway_in_flight', { env, service, key }, span.figures(key).inFlight);
  for (const [key, { open, halfOpen }] of span.tripped()) {
    add('spillway_breakers', { env, service, key, state: 'open' }, open);
    add('spillway_breakers', { env, service, key, state: 'half-open' }, halfOpen);
  }
  for (const [name, sum, count] of mergeGauges(span.frames.flatMap(({ gauges }) => gauges))) {
    add('spillway_gauge', { env, service, name }, sum / count);
  }
}

export function prometheusText(services: readonly ServiceTotals[], now: number, failedRuns: number): Promise<string> {
  const values = new Map<string, object[]>(Object.keys(FAMILIES).map((name) => [name, []]));
  const add: Add = (family, labels, value, suffix = '') =>
    void values.get(family)?.push({ metricName: family + suffix, labels, value });
  for (const totals of services) {
    addCounters(totals, add);
    addGauges(totals, add, now);
  }
  add('spillway_background_failures_total', {}, failedRuns);
  // The totals are counted already, so the registry is given them as they are, to format and escape.
  const registry = new Registry();
  for (const [name, [type, help]] of Object.entries(FAMILIES)) {
    registry.registerMetric({ name, get: () => ({ name, type, help, values: values.get(name) }) } as unknown as Metric);
  }
  return registry.metrics();
}
