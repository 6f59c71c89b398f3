// Reads a load test's steps. Pure.
import type { Step } from './run-step.js';

/**
 * The knee is where the median latency has tripled. A rise of only a few milliseconds is noise, even for a fast
 * service.
 */
const SLOWDOWN = 3;
const JITTER_MS = 20;
const MOST_FAILING = 0.01;
const HEADROOM = 0.8;

export type Strain = 'slow' | 'failing' | 'limited' | 'unsent';

export interface Finding {
  /** What the first step past the knee showed; null if no step was. */
  strain: Strain | null;
  /** The highest rate that the service took well, if any. */
  healthyRate: number | null;
  /** Such as `400/s`. Null unless the service itself was overloaded. */
  suggestedLimit: string | null;
}

export function strainOf(step: Step, earlier: readonly Step[]): Strain | null {
  const sent = step.passed + step.limited + step.failed;
  const usualMs = Math.min(...earlier.map(({ p50Ms }) => p50Ms ?? Infinity));
  if (step.failed > sent * MOST_FAILING) return 'failing';
  if ((step.p50Ms ?? 0) > Math.max(usualMs * SLOWDOWN, usualMs + JITTER_MS)) return 'slow';
  if (step.limited > sent * MOST_FAILING) return 'limited';
  return step.unsent > 0 ? 'unsent' : null;
}

export function findKnee(steps: readonly Step[]): Finding {
  const strains = steps.map((step, index) => strainOf(step, steps.slice(0, index)));
  const knee = strains.findIndex((strain) => strain !== null);
  const healthyRate = (knee < 0 ? steps.at(-1) : steps[knee - 1])?.rate ?? null;
  const strain = strains[knee] ?? null;
  const gaveWay = healthyRate !== null && (strain === 'slow' || strain === 'failing');
  return {
    strain,
    healthyRate,
    suggestedLimit: gaveWay ? `${Math.max(1, Math.floor(healthyRate * HEADROOM))}/s` : null,
  };
}

/** Each step is 1.5 times the last, and the final one is `to`. */
export function ratesBetween(from: number, to: number): number[] {
  const rates: number[] = [];
  for (let rate = from; rate < to; rate = Math.ceil(rate * 1.5)) rates.push(rate);
  return [...rates, to];
}
