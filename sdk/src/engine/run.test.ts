import { AsyncLocalStorage } from 'node:async_hooks';
import { getEventListeners } from 'node:events';
import { describe, expect, it, vi } from 'vitest';
import { advance, fail, guarded, hang, KEY, pending, standalone, useFakeClock } from '../../test/guarded.js';
import { RejectedError } from '../index.js';

const ONE_SLOT = [{ algorithm: 'concurrency', max: 1 }];
const throwing = (thrown) => () => {
  throw thrown;
};

describe('on the real clock', () => {
  it('keeps the process alive for a timeout only while a call is waiting on it', async () => {
    const timers = () => process.getActiveResourcesInfo().filter((name) => name === 'Timeout').length;
    const { run } = guarded({ timeout: '1h', limits: [{ rate: '1/h', burst: 5 }], breaker: {} });
    const before = timers();
    for (const { call, resolve } of [pending(), pending()]) {
      const answer = run(call);
      expect(timers()).toBe(before + 1);
      resolve();
      await answer;
      expect(timers()).toBe(before);
    }
  });

  it('runs each queued or timed-out call, and its fallback, in its own caller’s context', async () => {
    const storage = new AsyncLocalStorage();
    const { run } = guarded({
      timeout: '5ms',
      limits: [{ algorithm: 'concurrency', max: 2, queue: 5, maxWait: '1h' }],
    });
    const callers = ['a', 'b', 'c', 'd', 'e'];
    const seen = callers.map((caller) =>
      storage.run(caller, async () => {
        let inCall;
        const untilAborted = ({ signal }) => {
          inCall = storage.getStore();
          return new Promise((resolve) => (signal.onabort = resolve));
        };
        const inFallback = await run(untilAborted, { fallback: ({ reason }) => `${reason} ${storage.getStore()}` });
        return [inCall, inFallback];
      }),
    );
    expect(await Promise.all(seen)).toEqual(callers.map((caller) => [caller, `timeout ${caller}`]));
  });
});

describe('on a fake clock', () => {
  useFakeClock();

  describe('run', () => {
    it('makes the call for a key with no rule, and still falls back', async () => {
      const { spillway } = standalone();
      expect(await spillway.run('new', () => 1)).toBe(1);
      expect(await spillway.run('new', fail, { fallback: ({ error }: any) => error.message })).toBe('down');
    });

    it.each([
      ['degraded', {}, { percent: 100 }, 0],
      ['limited', { limits: [{ name: 'total', rate: '0/m' }] }, {}, 60_000],
      ['open', {}, { force: 'open' }, 5000],
      ['timeout', { timeout: '1s' }, {}, 0],
    ])('throws a RejectedError for %s when there is no fallback', async (reason, rule, state, retryAfterMs) => {
      const caught = guarded(rule, state)
        .spillway.run(KEY, hang)
        .catch((error) => error);
      await advance(1000);
      expect(await caught).toBeInstanceOf(RejectedError);
      expect(await caught).toMatchObject({ key: KEY, reason, retryAfterMs });
    });

    describe.each([{}, { timeout: '1s' }])('under %j', (rule) => {
      it.each([new Error('down'), 'text', undefined, null])(
        'passes on a thrown %s and frees its slot',
        async (thrown) => {
          const { spillway, run, metrics } = guarded({ ...rule, limits: ONE_SLOT });
          await expect(spillway.run(KEY, throwing(thrown))).rejects.toBe(thrown);
          await expect(spillway.run(KEY, () => Promise.reject(thrown))).rejects.toBe(thrown);
          expect([await run(), metrics().counts.errors]).toEqual(['ok', 2]);
        },
      );

      it('rethrows a business error, counts it as healthy, and neither retries nor falls back', async () => {
        const { run, metrics } = guarded({ ...rule, retry: { attempts: 3 } });
        await expect(run(fail, { isFailure: () => false })).rejects.toThrow('down');
        expect(metrics().counts).toMatchObject({ ok: 1, errors: 0, retries: 0, fallbacks: 0 });
      });

      it('gives the caller the error of a fallback that throws', async () => {
        const { run } = guarded({ ...rule, limits: ONE_SLOT });
        await expect(run(fail, { fallback: throwing('no plan B') })).rejects.toBe('no plan B');
        expect(await run()).toBe('ok');
      });
    });

    it('outlives a judge, a listener and a logger that throw or reject', async () => {
      const logger = { info: throwing('info'), warn: () => Promise.reject(new Error('warn')) };
      const { spillway, run } = guarded({ limits: ONE_SLOT, breaker: { consecutiveFailures: 1 } }, {}, { logger });
      const last = vi.fn();
      for (const listener of [throwing('listener'), fail, last]) {
        spillway.on('breaker', listener);
        spillway.on('call', listener);
      }
      expect(await run(fail, { isFailure: throwing('judge') })).toBe('error');
      await advance(5000);
      expect(await run(undefined, { isFailureResult: throwing('judge') })).toBe('ok');
      expect(last).toHaveBeenCalledTimes(5);
    });

    it('takes no promise for a judgement', async () => {
      const { run, logs } = guarded({});
      for (const isFailureResult of [async () => false, fail])
        expect(await run(undefined, { isFailureResult })).toBe('ok');
      expect(logs).toEqual([expect.stringContaining('returned a promise')]);
    });

    it.each([
      [{ cost: -1 }, 'cost must be a number'],
      [{ cost: NaN }, 'cost must be a number'],
      [{ cost: '2' }, 'cost must be a number'],
      [{ priority: 'critcal' }, 'did you mean critical?'],
      [{ fallback: 'cached' }, 'A fallback must be'],
      [{ fallback: [{ on: 'timout', use: 'value' }] }, 'A fallback must be'],
      [{ fallBack: () => 1 }, 'did you mean fallback?'],
      [{ timeout: 300 }, 'option "timeout"'],
      [{ cacheKey: {} }, 'cacheKey must be text'],
      [{ signal: new AbortController() }, 'must be an AbortSignal'],
    ])('refuses the options %j on a healthy call', async (options, message) => {
      await expect(guarded({}).run(undefined, options)).rejects.toThrow(message);
    });
  });

  describe('a timeout', () => {
    it.each(['resolve', 'reject'])(
      'counts once and falls back once, though the call later ends by %s',
      async (ending) => {
        const { run, metrics } = guarded({ timeout: '300ms' });
        const late = pending();
        const fallback = vi.fn(({ reason }) => reason);
        let early;
        const answer = run((context) => ((early = context.signal), late.call()), { fallback });
        await advance(299);
        expect(early.aborted).toBe(false);
        await advance(1);
        expect([await answer, early.reason.reason]).toEqual(['timeout', 'timeout']);
        late[ending](new Error('late'));
        await advance(1000);
        expect(fallback).toHaveBeenCalledOnce();
        expect(metrics()).toMatchObject({ inFlight: 0, counts: { timeouts: 1, ok: 0, errors: 0 } });
      },
    );

    it('leaves a call that ignores its signal in its slot until it ends', async () => {
      const { run } = guarded({ timeout: '300ms', limits: ONE_SLOT });
      const late = pending();
      void run(late.call);
      await advance(1000);
      expect(late.call.mock.calls[0][0].signal.aborted).toBe(true);
      expect(await run()).toBe('limited');
      late.resolve();
      await advance(0);
      expect(await run()).toBe('ok');
    });

    it('takes back the slot of a call that never ends, once, and warns for a while', async () => {
      const { run, spillway, metrics } = guarded({ timeout: '100ms', limits: ONE_SLOT });
      const lost = pending();
      void run(lost.call);
      await advance(5099);
      expect(await run()).toBe('limited');
      await advance(1);
      expect([await run(), metrics().inFlight]).toEqual(['ok', 0]);
      expect(spillway.status().warnings).toEqual([expect.stringContaining('never ended')]);
      const next = pending();
      void run(next.call);
      lost.resolve();
      await advance(0);
      expect(await run()).toBe('limited');
      next.resolve();
      await advance(600_000);
      expect(spillway.status().warnings).toEqual([]);
    });

    it('is not needed for a slot to come back: an hour does it, and a late outcome still counts', async () => {
      const { run, spillway, metrics } = guarded({ limits: ONE_SLOT });
      const permit: any = await spillway.permit(KEY);
      await advance(3_599_999);
      expect(await run()).toBe('limited');
      await advance(1);
      expect(await run()).toBe('ok');
      permit.settle('failure');
      void run(hang);
      expect([await run(), metrics().counts.errors]).toEqual(['limited', 1]);
    });

    it('passes over a fallback that hangs, and waits for the last one', async () => {
      const { run } = guarded({ timeout: '100ms' });
      const slow = () => new Promise((resolve) => setTimeout(() => resolve(performance.now()), 5000));
      const answer = run(fail, { fallback: [hang, slow] });
      await advance(10_000);
      expect(await answer).toBe(7000);
    });

    it('falls due for each call in its own time, through an edit', async () => {
      const { run, edit } = guarded({ timeout: '300ms' });
      const timed = () => run(hang, { fallback: () => performance.now() });
      await run();
      await advance(100);
      const answers = [timed()];
      await advance(50);
      answers.push(timed());
      edit({ timeout: '10ms' });
      answers.push(timed());
      await advance(1000);
      expect(await Promise.all(answers)).toEqual([400, 450, 160]);
    });

    it('can be longer than a timer holds', async () => {
      const days = 86_400_000;
      const answer = guarded({ timeout: '30d' }).run(hang, { fallback: () => performance.now() });
      await advance(31 * days);
      expect(await answer).toBe(30 * days);
    });
  });

  describe('the caller’s signal', () => {
    it('stops a call before it spends anything', async () => {
      const { run } = guarded({ limits: [{ rate: '1/h' }] });
      await expect(run(undefined, { signal: AbortSignal.abort('gone') })).rejects.toBe('gone');
      expect(await run()).toBe('ok');
    });

    it('is left with no listener, which would keep a combined signal in memory', async () => {
      const { run } = guarded({});
      const controller = new AbortController();
      const signal = AbortSignal.any([controller.signal]);
      await Promise.all([run(undefined, { signal }), run(fail, { signal })]);
      expect(getEventListeners(signal, 'abort')).toEqual([]);
      const later = run(hang, { signal });
      controller.abort('gone');
      await expect(later).rejects.toBe('gone');
    });

    it('ends any number of calls through one listener', async () => {
      const { run } = guarded({});
      const controller = new AbortController();
      const answers = Array.from({ length: 50 }, () =>
        run(hang, { signal: controller.signal }).catch((error) => error),
      );
      expect(getEventListeners(controller.signal, 'abort')).toHaveLength(1);
      controller.abort('gone');
      expect(new Set(await Promise.all(answers))).toEqual(new Set(['gone']));
    });
  });

  describe('retries', () => {
    async function triesOf({ run }, options?, call = fail) {
      const counted = vi.fn(call);
      const answer = run(counted, { isRetryable: () => true, ...options });
      await advance(60_000);
      return [await answer, counted.mock.calls.length];
    }

    it('are off unless asked for', async () => {
      expect(await triesOf(guarded({}))).toEqual(['error', 1]);
    });

    it('repeat only a call that the code declares repeatable, and say why not', async () => {
      const rule = { timeout: '50ms', retry: { attempts: 3 } };
      const undeclared = guarded(rule);
      expect(await triesOf(undeclared, { isRetryable: undefined }, hang as any)).toEqual(['timeout', 1]);
      expect(undeclared.spillway.status().warnings).toEqual([expect.stringContaining('safe to repeat')]);
      const declared = guarded(rule, {}, { defaults: { rules: { [KEY]: { retry: { attempts: 2 } } } } });
      expect(await triesOf(declared, { isRetryable: undefined })).toEqual(['error', 3]);
    });

    it.each([{ attempts: 1 }, { attempts: 3, mode: 'shadow' }])(
      'are not allowed by %j in code, which repeats nothing itself',
      async (retry) => {
        const defaults = { rules: { [KEY]: { retry } } };
        const edited = guarded({ retry: { attempts: 3 } }, {}, { defaults });
        expect(await triesOf(edited, { isRetryable: undefined })).toEqual(['error', 1]);
        expect(edited.spillway.status().warnings).toEqual([expect.stringContaining('safe to repeat')]);

        const unedited = guarded({}, {}, { defaults });
        expect(await triesOf(unedited, { isRetryable: undefined })).toEqual(['error', 1]);
        expect(unedited.spillway.status().warnings).toEqual([]);
        expect(unedited.metrics().counts.shadowRetries).toBe(retry.mode ? 1 : 0);
      },
    );

    it('repeat errors and timeouts up to attempts', async () => {
      const instance = guarded({ timeout: '1s', retry: { attempts: 3 } });
      expect(await triesOf(instance)).toEqual(['error', 3]);
      expect(await triesOf(instance, {}, (({ attempt }) => (attempt === 1 ? hang() : 'ok')) as any)).toEqual(['ok', 2]);
      expect(await triesOf(instance, { isRetryable: () => false })).toEqual(['error', 1]);
      expect(instance.metrics().counts).toMatchObject({ retries: 3, errors: 4, timeouts: 1, ok: 1 });
    });

    it('wait a random part of a back-off that doubles up to its cap', async () => {
      const random = vi.spyOn(Math, 'random').mockReturnValue(0.5);
      const times = [];
      const rule = { retry: { attempts: 5, backoff: '100ms', maxBackoff: '300ms' } };
      await triesOf(guarded(rule), {}, () => (times.push(performance.now()), fail()));
      random.mockRestore();
      expect(times).toEqual([0, 50, 150, 300, 450]);
    });

    it('cannot multiply an outage', async () => {
      const instance = guarded({ retry: { attempts: 5, budget: '10%' } });
      for (let count = 0; count < 501; count++) await triesOf(instance);
      expect(instance.metrics().counts.retries).toBe(10 + 50);
    });

    it('pass the limits and the breaker, and then fall back for the real failure', async () => {
      const retry = { attempts: 5 };
      expect(await triesOf(guarded({ retry, limits: [{ rate: '2/h' }] }))).toEqual(['error', 2]);
      expect(await triesOf(guarded({ retry, breaker: { consecutiveFailures: 3 } }))).toEqual(['error', 3]);
    });

    it('stop when the caller aborts during the back-off', async () => {
      const controller = new AbortController();
      const answer = guarded({ retry: { attempts: 2, backoff: '300d' } }).run(fail, {
        signal: controller.signal,
        isRetryable: () => true,
      });
      await advance(0);
      controller.abort('gone');
      await expect(answer).rejects.toBe('gone');
    });

    it('are only counted in shadow mode', async () => {
      const instance = guarded({ retry: { attempts: 3, mode: 'shadow' } });
      expect([await triesOf(instance), instance.metrics().counts.shadowRetries]).toEqual([['error', 1], 1]);
    });
  });
});
