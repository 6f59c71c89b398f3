import { triggerDefinition } from '@spillway/contract';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { decide } from './decide.js';
import { RESTING } from './trigger-state.js';
import { explain } from './wording.js';

const rule = { when: 'errorRate > 30% for 1m', recoverWhen: 'errorRate < 10% for 1m' };

/** A key under steady traffic that obeys its trigger's hold and probes, a second at a time. */
function model(degrade = {}) {
  const window = [];
  const world = {
    definition: triggerDefinition({ ...rule, ...degrade }),
    state: RESTING,
    hold: undefined,
    second: 0,
    log: [],
    why: undefined,
    moves: () => world.log.map(({ type, percent }) => `${type} ${percent}`),
    run(
      seconds,
      { errorRate = 0, qps = 100, silent = false, othersPercent = 0, pinned = false, frozen = false, open = 0 } = {},
    ) {
      for (let left = seconds; left > 0; left--) {
        const now = ++world.second * 1000;
        const degraded = pinned ? 0 : Math.max(world.hold?.percent ?? 0, othersPercent);
        const probes = world.hold && !pinned && othersPercent < 100 ? world.hold.probesPerSecond : 0;
        const real = Math.min(qps, qps * (1 - degraded / 100) + probes);
        const rate = typeof errorRate === 'function' ? errorRate(degraded) : errorRate;
        if (window.push({ real, failed: real * rate }) > 10) window.shift();
        const [realCalls, failed] = ['real', 'failed'].map((name) => window.reduce((sum, each) => sum + each[name], 0));
        const figures = {
          counts: { open },
          realCalls: Math.round(realCalls),
          errorRate: realCalls ? failed / realCalls : null,
        };
        const evidence = { figures: () => (silent ? undefined : figures), gauge: () => undefined };
        const observation = { evidence, hold: world.hold, othersPercent, pinned, frozen };
        const { state, commands, reason } = decide(world.definition, world.state, observation, now);
        Object.assign(world, { state, why: explain(reason, now) });
        world.log.push(...commands.map((command) => ({ ...command, second: world.second })));
        if (commands.length > 0 && !state.shadow) {
          const { probesPerSecond } = world.definition;
          world.hold = state.percent > 0 ? { percent: state.percent, probesPerSecond } : undefined;
        }
      }
      return world;
    },
  };
  return world;
}

const failing = { errorRate: 100 };
const DOWN = ['degrade 20', 'degrade 50', 'degrade 100'];
const BACK = ['recover 50', 'recover 20', 'recover 0'];

describe('an armed trigger', () => {
  it('does not flap in a ten-minute outage, and restores in steps only once probes succeed', () => {
    const world = model().run(600, failing);
    expect(world.log.map(({ second }) => second)).toEqual([61, 91, 121]);
    expect(world.why).toMatchObject({ code: 'holding', readings: [{ value: 100, calls: 30 }] });
    expect(world.run(600).moves()).toEqual([...DOWN, ...BACK]);
    expect(world.log.slice(3).map(({ second }) => second)).toEqual([670, 700, 730]);
  });

  it('ignores a spike shorter than its for, and says what it would do next', () => {
    const world = model().run(41, failing);
    expect(world.why.text).toBe(
      'The condition has been met for 40s of 1m: errorRate is 100% on 1000 calls (> 30%). It degrades to 20% in 20s.',
    );
    expect(world.run(30).run(41, failing).moves()).toEqual([]);
  });

  it('stops at the step that is enough', () => {
    const world = model().run(900, { errorRate: (degraded) => (degraded >= 50 ? 20 : 60) });
    expect(world.moves()).toEqual(['degrade 20', 'degrade 50']);
  });

  it.each([
    ['one failure in two calls', { qps: 0.2, errorRate: 50 }, 'too few calls (2)'],
    ['no calls', { qps: 0 }, 'too few calls (0)'],
    ['no metrics', { silent: true }, 'no metrics are arriving'],
  ])('changes nothing on %s, and says why', (_, traffic, cause) => {
    const resting = model().run(600, traffic);
    expect(resting.moves()).toEqual([]);
    expect(resting.why).toMatchObject({ code: 'unknown', text: expect.stringContaining(cause), next: null });
    expect(model().run(200, failing).run(600, traffic).moves()).toEqual(DOWN);
  });

  it('degrades on the failed probes of an open breaker, and never recovers on so few calls', () => {
    const behindBreaker = { qps: 0.2, open: 28 };
    const world = model().run(200, { ...failing, ...behindBreaker });
    expect(world.run(600, behindBreaker).moves()).toEqual(DOWN);
    expect(world.why.readings).toMatchObject([{ unknown: 'breaker-open' }]);
  });

  it('pauses its count across a short gap in the metrics, and starts again after a long one', () => {
    const firesAt = (gap) =>
      model()
        .run(40, failing)
        .run(gap, { ...failing, silent: true })
        .run(70, failing).log[0].second;
    expect(firesAt(20)).toBe(61 + 20);
    expect(firesAt(100)).toBe(40 + 100 + 61);
  });

  it('times each for by itself', () => {
    const when = 'errorRate > 30% for 5m or errorRate > 90% for 10s';
    expect(model({ when }).run(400, { errorRate: 50 }).log[0].second).toBe(301);
    expect(model({ when }).run(400, failing).log[0].second).toBe(11);
    expect(model({ when: when.replace(' or ', ' and ') }).run(400, failing).log[0].second).toBe(301);
  });

  it('waits longer after each relapse, then stays degraded and calls for a person', () => {
    const world = model({ steps: ['100%'] }).run(3600, { errorRate: (degraded) => (degraded < 100 ? 100 : 0) });
    const cycle = ['degrade 100', 'recover 0'];
    expect(world.moves()).toEqual([...cycle, ...cycle, ...cycle, 'degrade 100', 'latch 100']);
    expect(world.log.filter(({ type }) => type === 'recover').map(({ heldMs }) => heldMs / 60_000)).toEqual([1, 2, 4]);
    expect(world.why.code).toBe('latched');
  });

  it('does not count separate incidents as relapses', () => {
    const world = model();
    for (let incident = 0; incident < 5; incident++) world.run(200, failing).run(900);
    expect(world.moves()).toEqual(
      Array(5)
        .fill([...DOWN, ...BACK])
        .flat(),
    );
  });

  it('keeps its probes enough for an edited minimum sample', () => {
    const world = model().run(200, failing);
    world.definition = triggerDefinition({ ...rule, minCalls: 200 });
    expect(world.run(300).moves()).toEqual([...DOWN, 'retune 100', ...BACK]);
  });
});

describe('people outrank a trigger', () => {
  it.each([
    ['pinned', { pinned: true }],
    ['frozen', { frozen: true }],
    ['outranked', { othersPercent: 100 }],
  ])('makes no move either way while %s', (code, people) => {
    const resting = model().run(600, { ...failing, ...people });
    expect([resting.moves(), resting.why.code]).toEqual([[], code]);
    expect(model().run(200, failing).run(600, people).moves()).toEqual(DOWN);
  });

  it('skips the steps that a person has passed', () => {
    expect(
      model()
        .run(600, { ...failing, othersPercent: 50 })
        .moves(),
    ).toEqual(['degrade 100']);
  });

  it('keeps quiet after a person takes its hold away', () => {
    const world = model().run(200, failing);
    world.hold = undefined;
    expect(world.run(590, failing).why).toMatchObject({ code: 'quiet', next: { action: 'resume' } });
    expect(world.run(20, failing).moves()).toEqual([...DOWN, 'degrade 20']);
  });

  it.each(['off', 'shadow'])('leaves its hold for a person when an edit makes it %s', (trigger) => {
    const world = model().run(200, failing);
    world.definition = triggerDefinition({ ...rule, trigger });
    expect([world.run(600).hold.percent, world.why.code]).toEqual([100, 'off']);
  });
});

describe('other modes', () => {
  it('asks once, holds nothing, and withdraws when all is well', () => {
    const world = model({ trigger: 'ask' }).run(600, failing);
    expect([world.hold, world.why.code]).toEqual([undefined, 'asking']);
    expect(world.run(100).moves()).toEqual(['ask 20', 'withdraw 0']);
  });

  it('records in shadow, and starts from the first step once armed', () => {
    const world = model({ trigger: 'shadow' }).run(200, failing);
    expect([world.moves(), world.hold]).toEqual([DOWN, undefined]);
    world.definition = triggerDefinition(rule);
    expect(world.run(70, failing).hold.percent).toBe(20);
  });
});

it('moves one step at a time and never recovers within a step of its last move, whatever happens', () => {
  const spell = fc.tuple(
    fc.integer({ min: 1, max: 120 }),
    fc.record({ errorRate: fc.constantFrom(0, 20, 100), silent: fc.boolean() }),
  );
  fc.assert(
    fc.property(fc.array(spell, { maxLength: 12 }), (spells) => {
      const world = model({ when: 'errorRate > 30% for 5s', recoverWhen: 'errorRate < 10% for 5s', stepEvery: '10s' });
      for (const [seconds, traffic] of spells) world.run(seconds, traffic);
      let last = { percent: 0, second: -Infinity };
      for (const move of world.log.filter(({ type }) => type !== 'latch')) {
        const [from, to] = [last, move].map(({ percent }) => [0, 20, 50, 100].indexOf(percent));
        expect(to - from).toBe(move.type === 'degrade' ? 1 : -1);
        if (move.type === 'recover') expect(move.second - last.second).toBeGreaterThanOrEqual(10);
        last = move;
      }
    }),
  );
});

describe('a clock that is set back', () => {
  const YEAR = 365 * 86_400;

  it('delays the next step by one wait at most', () => {
    const world = model();
    world.second = YEAR;
    expect(world.run(62, { errorRate: 100 }).moves()).toEqual(['degrade 20']);
    world.second = 0;
    expect(world.run(300, { errorRate: 100 }).hold.percent).toBe(100);
  });

  it('does not keep a trigger degraded', () => {
    const world = model();
    world.second = YEAR;
    world.run(62, { errorRate: 100 }).run(30);
    world.second = 0;
    expect(world.run(120).moves()).toEqual(['degrade 20', 'recover 0']);
  });
});
