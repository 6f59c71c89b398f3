import { isDeepStrictEqual } from 'node:util';
import { check, compileRule, describeFaults, mergeRules, quote, ruleFor, ruleSchema } from '@spillway/contract';
import type { Canary, KeyEntry, Report, CompiledRule, Snapshot } from '@spillway/contract';
import type { LimiterFactory, Policy, Runtime } from '../guards/guard.js';
import { createLimiter } from '../guards/limits/create-limiter.js';
import type { Clock } from '../guards/time/clock.js';
import { Deadlines } from '../guards/time/deadlines.js';
import { StallClock } from '../guards/time/stall-clock.js';
import { LEAST_SLOT_MS } from '../guards/timeout-guard.js';
import type { SafeLogger } from '../telemetry/logger.js';
import { Telemetry } from '../telemetry/telemetry.js';
import type { CheckedDefaults } from './defaults.js';
import { NO_POLICY } from './guarded-key.js';
import { KeyTable } from './key-table.js';
import { Settings } from './settings.js';

type Applied = { ok: true } | { ok: false; reason: string };

/** A snapshot's entry that has passed its check, and the rule that it gives this instance. */
interface Accepted {
  entry: KeyEntry;
  rule: CompiledRule;
}

const isChosen = (canary: Canary<unknown> | undefined, instance: string): canary is Canary<unknown> =>
  canary?.instances.includes(instance) === true;

/** The rules and settings in force on one instance, and the state of their guards. It does no I/O. */
export class Engine {
  readonly telemetry: Telemetry;
  readonly keys: KeyTable;
  readonly settings: Settings;
  private readonly runtime: Runtime;
  private readonly inCode: ReadonlyMap<string, CompiledRule>;
  private accepted = new Map<string, Accepted>();

  constructor(defaults: CheckedDefaults, logger: SafeLogger, clock: Clock, createFleetLimiter: LimiterFactory) {
    this.inCode = new Map([...defaults.rules].map(([key, rule]) => [key, compileRule(rule)]));
    this.telemetry = new Telemetry(logger);
    const stalls = new StallClock(clock);
    this.runtime = {
      clock,
      stalls,
      telemetry: this.telemetry,
      createLimiter: (limit, key) =>
        limit.scope === 'fleet' ? createFleetLimiter(limit, key) : createLimiter(limit, clock),
      slotHolders: new Deadlines(LEAST_SLOT_MS, clock, stalls, false),
      fleetShare: 1,
    };
    this.keys = new KeyTable(this.runtime);
    this.settings = new Settings(defaults.settings, logger);
    for (const key of defaults.rules.keys()) this.keys.configure(key, this.defaultPolicy(key), clock.now());
  }

  /** All or nothing: every changed entry is checked before the first guard is touched. */
  apply(snapshot: Snapshot, instance: string): Applied {
    const accepted = new Map<string, Accepted>();
    const changed = new Map<string, Policy>();
    for (const entry of snapshot.keys) {
      const before = this.accepted.get(entry.key);
      const after = before?.entry.stamp === entry.stamp ? before : accept(entry, before, instance);
      if (typeof after === 'string') return { ok: false, reason: `The rule ${quote(entry.key)} is wrong: ${after}` };
      accepted.set(entry.key, after);
      if (after !== before) changed.set(entry.key, policyOf(after, instance, this.inCode.get(entry.key)));
    }
    for (const key of this.accepted.keys()) if (!accepted.has(key)) changed.set(key, this.defaultPolicy(key));

    const now = this.runtime.clock.now();
    for (const [key, policy] of changed) this.keys.configure(key, policy, now);
    this.accepted = accepted;
    const settings = this.settings.replace(
      snapshot.settings.map(({ key, value, canary }) => [key, isChosen(canary, instance) ? canary.value : value]),
    );
    if (changed.size + settings.length > 0) {
      const event = { revision: snapshot.revision, keys: [...changed.keys()], settings };
      // Later, so that listeners added right after construction hear of the snapshot from the disk.
      queueMicrotask(() => this.telemetry.events.emit('change', event));
    }
    return { ok: true };
  }

  setFleetSize(instances: number): void {
    this.runtime.fleetShare = 1 / instances;
    const now = this.runtime.clock.now();
    for (const key of this.keys.all()) {
      const { policy } = key;
      if (policy.probes || policy.rule.limits?.some(({ scope }) => scope === 'fleet')) key.configure(policy, now);
    }
  }

  drainReport(maskSecret: string): Report | undefined {
    return this.telemetry.report(this.keys.drainReports(this.runtime.clock.now(), maskSecret));
  }

  private defaultPolicy(key: string): Policy {
    const inCode = this.inCode.get(key);
    return inCode === undefined ? NO_POLICY : { rule: inCode, inCode, origin: 'defaults', percent: 0 };
  }
}

/** Gives what is wrong with the entry, if anything is. A flipped switch leaves its rule alone, and so skips the check. */
function accept(entry: KeyEntry, before: Accepted | undefined, instance: string): Accepted | string {
  const sent = ruleFor(entry, instance);
  if (before && isDeepStrictEqual(sent, ruleFor(before.entry, instance))) return { entry, rule: before.rule };
  const checked = check(ruleSchema, sent);
  return checked.ok ? { entry, rule: compileRule(checked.value) } : describeFaults(checked.faults);
}

const setsGuards = ({ timeout, limits, breaker, retry, fallback, ignoreCode }: CompiledRule): boolean =>
  (timeout ?? limits ?? breaker ?? retry ?? fallback ?? ignoreCode) !== undefined;

/** The entry as this instance obeys it. */
function policyOf({ entry, rule: served }: Accepted, instance: string, inCode: CompiledRule | undefined): Policy {
  const { canary, percent, probes, force } = entry;
  const sender = isChosen(canary, instance) ? 'canary' : 'snapshot';
  const origin = inCode && !setsGuards(served) ? 'defaults' : sender;
  return { rule: inCode ? mergeRules(inCode, served) : served, inCode, served, origin, percent, probes, force };
}
