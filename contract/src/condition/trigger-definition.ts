// Fills in what a rule leaves out of its trigger.
import type { EffectiveTrigger } from '../api/triggers.js';
import { RULE_DEFAULTS } from '../rule/defaults.js';
import type { Degrade } from '../rule/types.js';
import { toMs, toPercent } from '../values/units.js';
import type { Judging } from './evaluate.js';
import { parseCondition } from './parse.js';
import { printCondition } from './print.js';
import { METRIC_UNITS, type Clause, type MetricTest, type Condition, type Join, type Test } from './tree.js';

export const TRIGGER_DEFAULTS = { for: '30s', window: '10s', quietFor: '10m' } as const;

/** Probes aim above the minimum sample, so that jitter does not leave a window short. */
const PROBE_MARGIN = 1.5;

export interface TimedCondition extends Condition {
  clauses: Required<Clause>[];
}

export interface TriggerDefinition extends Judging, Omit<EffectiveTrigger, 'when' | 'recoverWhen'> {
  mode: NonNullable<Degrade['trigger']>;
  when: TimedCondition;
  recoverWhen: TimedCondition;
}

const otherJoin = (join: Join): Join => (join === 'and' ? 'or' : 'and');
const OPPOSITES = { '>': '<=', '>=': '<', '<': '>=', '<=': '>' } as const;

/**
 * The comparison that holds only when the original fails by a clear margin. A value near the threshold then neither
 * degrades nor restores.
 */
function clearlyFails(test: MetricTest): MetricTest {
  const { metric, operator, threshold } = test;
  const isShareOfCalls = METRIC_UNITS[metric] === 'percent';
  const isBounded = isShareOfCalls || metric === 'health';
  const margin = Math.abs(threshold) / 5;
  const below = isShareOfCalls ? threshold / 2 : threshold - margin;
  const above = isBounded ? Math.min(threshold + margin, (threshold + 100) / 2) : threshold + margin;
  const moved = Number((operator.startsWith('>') ? below : above).toFixed(6));
  if (moved === threshold) return { ...test, operator: OPPOSITES[operator] };
  return { ...test, operator: moved < threshold ? '<' : '>', threshold: moved };
}

/** The test under which `test` (or its negation, if `negated`) clearly fails. */
function recoveryFrom(test: Test, negated = false): Test {
  if (test.type === 'not') return recoveryFrom(test.test, !negated);
  if (test.type === 'compare') return clearlyFails(negated ? { ...test, operator: OPPOSITES[test.operator] } : test);
  const tests = test.tests.map((part) => recoveryFrom(part, negated));
  return { type: negated ? test.type : otherJoin(test.type), tests };
}

function parsed(text: string): Condition {
  const result = parseCondition(text);
  if (!result.ok) throw new SyntaxError(`column ${result.error.column}: ${result.error.message}`);
  return result.condition;
}

function timed({ join, clauses }: Condition, defaultMs: number): TimedCondition {
  return { join, clauses: clauses.map(({ test, forMs = defaultMs }) => ({ test, forMs })) };
}

export const longestFor = ({ clauses }: TimedCondition): number => Math.max(...clauses.map(({ forMs }) => forMs));

const lacksFor = ({ clauses }: Condition): boolean => clauses.some(({ forMs }) => forMs === undefined);

/** The trigger of a degrade section that has passed its schema; undefined if it has no `when`. */
export function triggerDefinition(degrade: Degrade | undefined): TriggerDefinition | undefined {
  if (degrade?.when === undefined) return undefined;
  const defaults = RULE_DEFAULTS.degrade;
  const typedWhen = parsed(degrade.when);
  const typedRecovery = degrade.recoverWhen === undefined ? undefined : parsed(degrade.recoverWhen);
  const when = timed(typedWhen, toMs(TRIGGER_DEFAULTS.for));
  const recovery = typedRecovery ?? {
    join: otherJoin(when.join),
    clauses: when.clauses.map(({ test }) => ({ test: recoveryFrom(test) })),
  };
  const minCalls = degrade.minCalls ?? defaults.minCalls;
  const windowMs = toMs(degrade.window ?? TRIGGER_DEFAULTS.window);
  const leftOut = {
    for: lacksFor(typedWhen),
    recoverWhen: !typedRecovery,
    recoverFor: typedRecovery !== undefined && lacksFor(typedRecovery),
    minCalls: degrade.minCalls === undefined,
    window: degrade.window === undefined,
  };
  return {
    mode: degrade.trigger ?? defaults.trigger,
    when,
    recoverWhen: timed(recovery, Math.max(longestFor(when), toMs(TRIGGER_DEFAULTS.for))),
    minCalls,
    windowMs,
    health: degrade.health,
    steps: (degrade.steps ?? defaults.steps).map(toPercent),
    stepEveryMs: toMs(degrade.stepEvery ?? defaults.stepEvery),
    probesPerSecond: Math.ceil((PROBE_MARGIN * minCalls * 10_000) / windowMs) / 10,
    defaulted: (Object.keys(leftOut) as (keyof typeof leftOut)[]).filter((name) => leftOut[name]),
  };
}

export function showTrigger({ mode, health, when, recoverWhen, ...rest }: TriggerDefinition): EffectiveTrigger {
  return { ...rest, when: printCondition(when), recoverWhen: printCondition(recoverWhen) };
}

/** The trigger as it will run, to show beside what was typed. */
export function effectiveTrigger(degrade: Degrade | undefined): EffectiveTrigger | undefined {
  const definition = triggerDefinition(degrade);
  return definition && showTrigger(definition);
}
