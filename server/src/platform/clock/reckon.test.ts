import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { BELIEVE_AFTER_MS, follow, PROVE_AFTER_MS, reckon, unprovenMs } from './reckon.js';
import { msBetween, sleptMs } from './uptime.js';

const START = Date.UTC(2026, 0, 1);
const [MINUTE, HOUR, YEAR] = [60_000, 3_600_000, 365 * 86_400_000];

/** A server whose wall clock is `ahead` of the true time. */
function machine(ahead = 0) {
  const world = {
    real: START,
    reckoning: reckon(undefined, START + ahead, undefined),
    error: () => world.reckoning.time - world.real,
    proven: () => world.reckoning.time - unprovenMs(world.reckoning),
    run(ms, aheadMs, everyMs = 1000) {
      for (let left = ms; left > 0; left -= everyMs) {
        world.real += everyMs;
        const next = reckon(world.reckoning, world.real + aheadMs, world.reckoning.time + everyMs);
        world.reckoning = follow(next) ?? next;
      }
      return world;
    },
    reboot(downMs, aheadMs) {
      world.real += downMs;
      world.reckoning = reckon(world.reckoning, world.real + aheadMs, undefined);
      return world;
    },
  };
  return world;
}

describe("the server's time", () => {
  const steps = fc.constantFrom(-YEAR, -HOUR, -5000, 5000, HOUR, YEAR);

  it('stays true through any steps that do not last', () => {
    const spells = fc.array(fc.tuple(steps, fc.integer({ min: 1, max: 290 })), { maxLength: 5 });
    const staysTrue = fc.property(spells, (all) => {
      const world = machine();
      for (const [aheadMs, seconds] of all)
        expect(
          world
            .run(seconds * 1000, aheadMs)
            .run(1000, 0)
            .error(),
        ).toBe(0);
      expect(world.reckoning.followedMs).toBe(0);
    });
    fc.assert(staysTrue, { seed: 7070, numRuns: 50 });
  });

  it('believes no clock that keeps stepping', () => {
    const world = machine().run(4 * MINUTE, YEAR);
    expect(world.run(4 * MINUTE, -HOUR).error()).toBe(0);
  });

  it.each([-YEAR, -HOUR, HOUR, YEAR])('follows a clock that was %i ms ahead at the start and is put right', (ahead) => {
    const world = machine(ahead).run(MINUTE, ahead);
    expect(world.run(BELIEVE_AFTER_MS, 0).error()).toBe(ahead);
    expect(world.run(1000, 0).error()).toBe(0);
    expect(world.reckoning.followedMs).toBe(-ahead);
  });

  it('takes a small correction as it comes', () => {
    expect(machine().run(1000, -1500).error()).toBe(-1500);
  });

  it('ages nothing by a leap until it has run for a day since', () => {
    const world = machine().run(HOUR, YEAR);
    expect([world.error(), world.proven()]).toEqual([YEAR, world.real]);
    world.reboot(2 * PROVE_AFTER_MS, YEAR);
    expect(world.proven()).toBe(START + HOUR);
    expect(world.run(PROVE_AFTER_MS, YEAR, 30_000).proven()).toBe(world.real + YEAR);
  });

  it.each([-YEAR, YEAR])('goes on through a reboot during a step of %i ms, or just after one', (ahead) => {
    const stepped = () => machine().run(5000, ahead);
    expect(stepped().reboot(MINUTE, ahead).error()).toBe(0);
    expect(stepped().reboot(MINUTE, 0).error()).toBe(0);
  });

  it('never starts earlier than it stopped', () => {
    expect(machine().reboot(MINUTE, -YEAR).reckoning.time).toBe(START);
  });

  it('deletes nothing after booting with a clock far ahead, and comes back as soon as that is put right', () => {
    const world = machine().reboot(MINUTE, YEAR);
    expect(world.proven()).toBe(START);
    expect(world.run(1000, 0).error()).toBe(0);
  });

  it('takes the time from the other nodes after a pause that its own clock missed', () => {
    const { reckoning, real } = machine().run(HOUR, 0);
    expect(reckon(reckoning, real + 500, START)).toMatchObject({ time: real + 500, steppedAt: null });
  });
});

describe("the machine's uptime", () => {
  const before = { uptime: 0, monotonic: 0, wall: START };

  it('tells sleep from a step of the clock, and from a stall', () => {
    expect(sleptMs(before, { uptime: HOUR + 1000, monotonic: 1000, wall: START + HOUR + 1000 })).toBe(HOUR);
    expect(sleptMs(before, { uptime: 1000, monotonic: 1000, wall: START + HOUR })).toBe(0);
    expect(sleptMs(before, { uptime: HOUR, monotonic: HOUR, wall: START + HOUR })).toBe(0);
  });

  it('measures downtime only within one boot', () => {
    expect(msBetween({ boot: 'a', ms: 5 }, { boot: 'a', ms: 8 })).toBe(3);
    expect(msBetween({ boot: 'a', ms: 5 }, { boot: 'b', ms: 8 })).toBeUndefined();
    expect(msBetween({ boot: null, ms: 5 }, { boot: null, ms: 8 })).toBeUndefined();
  });
});
