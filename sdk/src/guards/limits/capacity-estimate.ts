// Finds how many calls a dependency can take at once. Past its capacity, more calls only add waiting, so latency rises
// in step with concurrency. After each round of calls:
//
//   limit = limit × clamp(1.5 × baseline ÷ latency, 0.5, 1.25) + 1
//
// which settles at about 1.5 times the capacity: enough to keep it busy, with a short queue.
// The baseline is the latency with no queue. Under steady overload that is never seen, so now and then the limit dips
// to half for one round, and what is measured there becomes the baseline.

const TOLERANCE = 1.5;
/** A rise of less than this is noise from the event loop. */
const SLACK_MS = 1;
const LEAST_GRADIENT = 0.5;
const MOST_GRADIENT = 1.25;
const LEAST_SAMPLES = 40;
const BASELINE_PULL = 0.1;
const ROUNDS_BETWEEN_DIPS = 20;
/** A steep fall of the limit brings the next dip sooner, since the dependency may have become slower at any load. */
const STEEP_GRADIENT = 0.75;
const STEEP_ROUND_WEIGHT = 7;

interface Range {
  min: number;
  initial: number;
  max: number;
}

export class CapacityEstimate {
  private range: Range = { min: 1, initial: 1, max: 1 };
  private estimate: number | undefined = undefined;
  private baselineMs: number | undefined = undefined;
  private dipping = false;
  private roundsToDip = 0;
  /** Calls that began under the previous limit, and say nothing about this one. */
  private stale = 0;
  private round = { samples: 0, totalMs: 0, timeouts: 0, peak: 0 };

  get limit(): number {
    const { min, initial, max } = this.range;
    return Math.max(min, Math.min(max, Math.floor((this.estimate ?? initial) / (this.dipping ? 2 : 1))));
  }

  bound(range: Range): void {
    this.range = range;
  }

  /** `inFlight` counts the call that has just ended. */
  observe(latencyMs: number, timedOut: boolean, inFlight: number): void {
    if (this.stale > 0) {
      this.stale--;
      return;
    }
    const { round } = this;
    round.samples++;
    round.totalMs += latencyMs;
    round.peak = Math.max(round.peak, inFlight);
    if (timedOut) round.timeouts++;
    if (round.samples < Math.max(LEAST_SAMPLES, round.peak)) return;
    if (this.dipping) this.endDip(round.totalMs / round.samples);
    else this.adjust(round.totalMs / round.samples, round.timeouts / round.samples, round.peak);
    this.stale = inFlight - 1;
    this.round = { samples: 0, totalMs: 0, timeouts: 0, peak: 0 };
  }

  private adjust(latencyMs: number, timeoutShare: number, peak: number): void {
    const { limit } = this;
    // Half the latency is too large a change to be noise. The dependency is faster, and the old baseline would hide a
    // queue.
    if (this.baselineMs === undefined || latencyMs < this.baselineMs / 2) {
      this.baselineMs = latencyMs;
      this.roundsToDip = 1;
    }
    const { baselineMs } = this;
    const byLatency = (TOLERANCE * baselineMs + SLACK_MS) / latencyMs;
    const byTimeouts = timeoutShare > 0.05 ? 1 - timeoutShare : Infinity;
    const gradient = Math.max(LEAST_GRADIENT, Math.min(MOST_GRADIENT, byLatency, byTimeouts));
    // An unused limit proves no capacity, so the limit grows only to twice the calls in flight.
    const justified = Math.max(limit, 2 * peak, this.range.initial);
    this.estimate = Math.min(justified, limit * gradient + 1);

    const isPressed = peak >= limit;
    const isUnqueued = latencyMs < baselineMs || (!isPressed && gradient >= 1);
    this.baselineMs = isUnqueued ? baselineMs + (latencyMs - baselineMs) * BASELINE_PULL : baselineMs;
    if (!isPressed) return;
    this.roundsToDip -= gradient <= STEEP_GRADIENT ? STEEP_ROUND_WEIGHT : 1;
    this.dipping = this.roundsToDip <= 0 && gradient < MOST_GRADIENT;
  }

  private endDip(latencyMs: number): void {
    // A latency far below the old baseline means that the old one included queueing. This one may too.
    const wasQueued = latencyMs < (this.baselineMs ?? 0) * 0.8;
    this.roundsToDip = wasQueued ? 2 : ROUNDS_BETWEEN_DIPS;
    this.baselineMs = latencyMs;
    this.dipping = false;
  }
}
