import { afterEach, beforeEach, vi } from 'vitest';
import { Spillway } from '../src/index.js';
import { readSnapshot, servedBy } from '../src/sync/read-snapshot.js';

export const KEY = 'call';

export function useFakeClock() {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());
}

export const advance = (ms) => vi.advanceTimersByTimeAsync(ms);

/** An instance with no server, and the hooks through which the link would drive it. */
export function standalone(options = {}) {
  const logs: string[] = [];
  const log = (message) => void logs.push(message);
  const spillway = new Spillway({ url: [], instance: 'here', logger: { info: log, warn: log }, ...options });
  const { engine } = spillway as any;
  let revision = 0;
  let reading;
  /** Gives what was refused. */
  const push = (keys, settings = []) => {
    const stamped = keys.map((entry) => ({ percent: 0, stamp: JSON.stringify(entry), ...entry }));
    reading = readSnapshot({ keys: stamped, settings }, 'here', reading);
    engine.apply(servedBy(reading, ++revision));
    return reading.refusals;
  };
  const report = (maskSecret = 'secret') => engine.drainReport(maskSecret);
  return { spillway, logs, push, report, setFleetSize: (size) => engine.setFleetSize(size) };
}

/** An instance with one rule, on `KEY`. `edit` replaces it. */
export function guarded(rule, state = {}, options = {}) {
  const instance = standalone(options);
  const { spillway } = instance;
  const edit = (edited, editedState = {}) => {
    const [refusal] = instance.push([{ key: KEY, rule: edited, ...editedState }]);
    if (refusal) throw new Error(refusal.reason);
  };
  edit(rule, state);
  return {
    ...instance,
    edit,
    /** Resolves to the call's value, or to the reason for which it fell back. */
    run: (call: any = () => 'ok', runOptions = {}) =>
      spillway.run(KEY, call, { fallback: ({ reason }) => reason, ...runOptions }),
    /** How many of so many calls `tryAcquire` admits. */
    admitted(calls, attributes?, spendOptions?) {
      let admitted = 0;
      for (let count = 0; count < calls; count++)
        if (spillway.tryAcquire(KEY, attributes, spendOptions).allowed) admitted++;
      return admitted;
    },
    metrics: () => spillway.metrics().keys.find(({ key }) => key === KEY)!,
  };
}

export const fail = () => Promise.reject(new Error('down'));

export const hang = () => new Promise(() => undefined);

/** A call that ends when the test says so. */
export function pending() {
  let resolve, reject;
  const promise = new Promise((...settlers) => ([resolve, reject] = settlers));
  return { call: vi.fn<(context?: any) => Promise<unknown>>(() => promise), resolve, reject };
}
