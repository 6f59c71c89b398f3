import type { Rule } from '../rule/types.js';
import type { Json } from '../values/json.js';

/** Names one snapshot of one service. */
export interface SnapshotName {
  /** Rises when an operator declares that the database has gone back in time. */
  epoch: number;
  revision: number;
  /** Of the content, so that two histories that reach the same revision are told apart. */
  hash: string;
}

/** A changed definition that only the named instances use so far. */
export interface Canary<Value> {
  value: Value;
  instances: string[];
}

/** One key's rule and what is in force on it. */
export interface KeyEntry {
  key: string;
  /** Changes whenever anything else in the entry does, so an SDK checks and rebuilds only what changed. */
  stamp: string;
  /** Only the fields that every SDK knows, since an SDK refuses a rule with any other. */
  rule: Rule;
  /** The whole rule, if it has later fields. An SDK that knows this field obeys it in place of `rule`. */
  fullRule?: Rule;
  /** The degraded share, from 0 to 100. */
  percent: number;
  /**
   * Present while a trigger holds the key. Of the calls that only the trigger degrades (those whose cohort lies at or
   * above `abovePercent`), the fleet as a whole lets `perSecond` through as real calls.
   */
  probes?: { perSecond: number; abovePercent: number };
  /** An operator's force on the breaker. */
  force?: 'open' | 'closed';
  canary?: Canary<Rule> & Pick<KeyEntry, 'fullRule'>;
}

export interface SettingEntry {
  key: string;
  value: Json;
  canary?: Canary<Json>;
}

/** Everything that one service obeys. Lists rather than maps, so that any text can be a key. */
export interface Snapshot extends SnapshotName {
  env: string;
  service: string;
  keys: KeyEntry[];
  settings: SettingEntry[];
}

/** A rule as a `KeyEntry` carries it. */
export function ruleOnWire(fullRule: Rule): Pick<KeyEntry, 'rule' | 'fullRule'> {
  const { ignoreCode, ...rule } = fullRule;
  if (!ignoreCode && !rule.limits?.some((limit) => 'showValues' in limit)) return { rule };
  return { rule: { ...rule, limits: rule.limits?.map(({ showValues, ...limit }) => limit) }, fullRule };
}

/** The rule that an entry gives one instance. */
export function ruleFor({ rule, fullRule, canary }: KeyEntry, instance: string): Rule {
  return canary?.instances.includes(instance) ? (canary.fullRule ?? canary.value) : (fullRule ?? rule);
}

/** Negative if `a` is older than `b`, positive if newer. */
export function compareSnapshots(a: Omit<SnapshotName, 'hash'>, b: Omit<SnapshotName, 'hash'>): number {
  return a.epoch - b.epoch || a.revision - b.revision;
}
