// How a key behaves outside its incidents.
import type { Figures } from '@spillway/contract';
import { entryOf } from '../metrics/entry-of.js';
import { figuresOf, type Sample } from '../metrics/sample.js';
import { floorTo, MINUTE, type Tick } from '../metrics/ticks.js';

const FEWEST_CALLS = 20;
const HEALTHY = { mostErrorRate: 5, mostSlowdown: 3 };
/** A key with little history may have no whole minute that is healthy, so it is judged on shorter periods. */
const SHORT = { belowMinutes: 10, periodSeconds: 10 };

const latencyOf = (figures: Figures | undefined): number => figures?.avgLatency ?? 0;

/** The periods that had timed calls, quickest first. */
function periodsOf(ticks: readonly Tick[], seconds: number): Figures[] {
  const samples = new Map<number, Sample[]>();
  for (const { second, sample } of ticks) entryOf(samples, floorTo(second, seconds), () => []).push(sample);
  const periods = [...samples.values()].map((each) => figuresOf(each, seconds));
  return periods.filter(({ avgLatency }) => avgLatency !== null).sort((a, b) => latencyOf(a) - latencyOf(b));
}

function healthyOf(periods: readonly Figures[]): Figures[] {
  const succeeding = periods.filter(({ errorRate }) => (errorRate ?? 0) <= HEALTHY.mostErrorRate);
  const quick = latencyOf(succeeding[Math.floor(succeeding.length / 10)]);
  return succeeding.filter((period) => latencyOf(period) <= HEALTHY.mostSlowdown * quick);
}

function medianOf(periods: readonly Figures[]): Figures | undefined {
  const calls = periods.reduce((sum, { realCalls }) => sum + realCalls, 0);
  return calls < FEWEST_CALLS ? undefined : periods[Math.floor((periods.length - 1) / 2)];
}

/** The median healthy period. A timeout that was always too tight leaves none, and then every minute counts. */
export function usualFigures(seconds: readonly Tick[], minutes: readonly Tick[]): Figures | undefined {
  const all = periodsOf(minutes, MINUTE);
  const healthy = healthyOf(all);
  const recent = healthy.length < SHORT.belowMinutes ? healthyOf(periodsOf(seconds, SHORT.periodSeconds)) : [];
  const medians = [medianOf(healthy), medianOf(recent)].filter((median) => median !== undefined);
  return medians.sort((a, b) => latencyOf(a) - latencyOf(b))[0] ?? medianOf(all);
}
