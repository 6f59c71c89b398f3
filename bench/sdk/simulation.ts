// A dependency loses half its capacity under steady demand, in simulated time, behind the real SDK.
import { Spillway, type Limit, type Permit } from '@spillway/sdk';
import { quiet } from './spillway.js';

const SERVICE_MS = 50;
const TIMEOUT_MS = 500;
const PHASE_MS = 60_000;
/** Demand, as a share of the healthy capacity. */
const LOAD = 0.8;

export interface Scenario {
  name: string;
  workers: number;
  /** How the capacity halves. */
  fault: 'fewer workers' | 'slower calls';
  /** Service times are even within 20% of the mean, or exponential. */
  spread: 'narrow' | 'wide';
}

export const SCENARIOS: Scenario[] = [
  { name: '40 workers become 20', workers: 40, fault: 'fewer workers', spread: 'narrow' },
  { name: '40 workers take twice as long', workers: 40, fault: 'slower calls', spread: 'narrow' },
  { name: '40 workers become 20, exponential times', workers: 40, fault: 'fewer workers', spread: 'wide' },
  { name: '8 workers become 4', workers: 8, fault: 'fewer workers', spread: 'narrow' },
  { name: '200 workers become 100', workers: 200, fault: 'fewer workers', spread: 'narrow' },
];

interface Call {
  permit: Permit;
  startedAt: number;
  endsAt: number;
}

/** Park and Miller's generator, so that every run meets the same traffic. */
function seededRandom(): () => number {
  let state = 7070;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/** Workers behind a queue with no bound. Like most real ones, it still serves calls whose callers have given up. */
class Dependency {
  private readonly queue: Call[] = [];
  private served = 0;
  private running: Call[] = [];

  accept(call: Call): void {
    this.queue.push(call);
  }

  /** The calls that have ended by `now`. */
  advance(now: number, workers: number, serviceMs: () => number): Call[] {
    const ended = this.running.filter((call) => call.endsAt <= now);
    if (ended.length > 0) this.running = this.running.filter((call) => call.endsAt > now);
    for (let call = this.queue[this.served]; call && this.running.length < workers; call = this.queue[++this.served]) {
      call.endsAt = now + Math.round(serviceMs());
      this.running.push(call);
    }
    return ended;
  }
}

/** Answers within the timeout, as a share of those possible, in each phase: healthy, halved and recovered. */
export async function simulate({ workers, fault, spread }: Scenario, limits: Limit[]): Promise<number[]> {
  let now = 0;
  performance.now = () => now;
  const spillway = new Spillway({ url: [], logger: quiet, defaults: { rules: { key: { limits } } } });
  const random = seededRandom();
  const dependency = new Dependency();
  const capacityPerMs = workers / SERVICE_MS;
  const shares: number[] = [];
  let nextArrival = 0;
  for (const isHalved of [false, true, false]) {
    const meanMs = isHalved && fault === 'slower calls' ? 2 * SERVICE_MS : SERVICE_MS;
    const serviceMs = (): number => meanMs * (spread === 'narrow' ? 0.8 + 0.4 * random() : -Math.log(random()));
    const working = isHalved && fault === 'fewer workers' ? workers / 2 : workers;
    let [offered, good] = [0, 0];
    for (const endsAt = now + PHASE_MS; now < endsAt; now++) {
      for (const { permit, startedAt } of dependency.advance(now, working, serviceMs)) {
        const isInTime = now - startedAt <= TIMEOUT_MS;
        // No timer runs in simulated time, which the SDK would take for one long stall of the event loop.
        permit.settle(isInTime ? 'success' : 'timeout', now - startedAt, 0);
        if (isInTime) good++;
      }
      for (; nextArrival <= now; nextArrival -= Math.log(random()) / (LOAD * capacityPerMs), offered++) {
        const permit = await spillway.permit('key');
        if (permit.allowed) dependency.accept({ permit, startedAt: now, endsAt: Infinity });
      }
    }
    shares.push(good / Math.min(offered, (working / meanMs) * PHASE_MS));
  }
  return shares;
}
