/** Split evenly whatever the demand, so that an idle instance's first call does not wait for a lease. */
const FLOOR = 0.01;

/** The instances that ask for a lease on one limit. Both figures add up across nodes. */
export interface Claims {
  claimants: number;
  /** As a multiple of the limit. */
  demand: number;
}

/**
 * One instance's share of a limit. Each gets what it asks for, plus an equal part of the rest. When they ask for more
 * than there is, all are cut in proportion, so a call has the same chance on any instance. Shares are kept for known
 * instances that are silent, since they may be running on their fallback.
 */
export function shareOf(demand: number, all: Claims, fleetSize: number): number {
  const spare = Math.max(0, 1 - all.demand);
  const byDemand = (demand + spare / all.claimants) / Math.max(1, all.demand);
  const heard = Math.min(1, all.claimants / fleetSize);
  return Math.min(1, ((1 - FLOOR) * byDemand + FLOOR / all.claimants) * heard);
}
