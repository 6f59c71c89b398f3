import type { Canary, CanaryGroup, CanaryView, Json, Rule } from '@spillway/contract';
import { shifted } from '../platform/time.js';
import type { Stored, Kind } from './document.js';
import type { DocumentSet } from './document-set.js';
import { liftsState } from './lifts-state.js';
import { RULE } from './rule-kinds.js';
import { SETTING, type Setting } from './setting-kinds.js';

type Shown = 'actor' | 'reason' | 'since' | 'steps' | 'step' | 'paused' | 'nextStepAt' | 'tolerance';

/** A guarded rollout under way. */
export interface Trial<Value = unknown> extends Canary<Value>, Pick<CanaryView, Shown> {
  stepEveryMs: number;
  /** The version that it is a change to. */
  baseVersion: number;
  /** The whole fleet just before it began. */
  baseline: CanaryGroup;
}

function delay<Value>(trial: Trial<Value>, ms: number): Trial<Value> {
  return { ...trial, since: shifted(trial.since, ms), nextStepAt: trial.nextStepAt && shifted(trial.nextStepAt, ms) };
}

export const RULE_CANARY: Kind<Trial<Rule>> = {
  name: 'rule-canary',
  role: 'editor',
  delivered: true,
  leadsTo: { kind: RULE, value: (trial) => trial.value },
  delay,
};

export const SETTING_CANARY: Kind<Trial<Json>> = {
  name: 'setting-canary',
  role: 'editor',
  delivered: true,
  leadsTo: { kind: SETTING, value: (trial, current: Setting) => ({ ...current, value: trial.value }) },
  delay,
};

/** An ordinary edit outranks a rollout at once, on every instance, so that a rollout never stands in the way of a fix. */
export function canaryInForce<Value>(
  trial: Trial<Value> | undefined,
  base: Stored<unknown>,
): Canary<Value> | undefined {
  return trial?.baseVersion === base.version ? { value: trial.value, instances: trial.instances } : undefined;
}

/** So does state that the changed rule would ignore: a kill must reach the exposed instances too. */
export function ruleCanaryInForce(documents: DocumentSet, rule: Stored<Rule>): Canary<Rule> | undefined {
  const canary = canaryInForce(documents.value(RULE_CANARY, rule), rule);
  return canary && liftsState(documents, rule, rule.value, canary.value) === undefined ? canary : undefined;
}
