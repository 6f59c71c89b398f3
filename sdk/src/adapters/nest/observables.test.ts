import { Injectable, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { concat, defer, firstValueFrom, from, isObservable, lastValueFrom, NEVER, Observable, of } from 'rxjs';
import { retry, Subject, take, tap, throwError, toArray } from 'rxjs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { TestSpillway } from '../../testing/index.js';
import { Degrade, Protect, RateLimit, SpillwayModule } from './index.js';

const all = (source) => lastValueFrom(source.pipe(toArray()));
const down = () => throwError(() => new Error('down'));
const ONE_SLOT = { limits: [{ algorithm: 'concurrency', max: 1 }] };

/** A class of its own for each test, since a method's first call is not like the rest. */
async function start(rule, body) {
  @Injectable()
  class Points {
    @Degrade({ key: 'points', fallbackMethod: 'later', cacheKey: () => 'ann' })
    get() {
      return body();
    }

    later() {
      return of('later', 'still');
    }

    @Protect('points')
    stated(): Observable<unknown> {
      return body();
    }

    @RateLimit('other')
    @Protect('points')
    twice() {
      return body();
    }
  }
  const spillway = new TestSpillway({ rules: { points: rule } });
  @Module({ imports: [SpillwayModule.forRoot(spillway)], providers: [Points] })
  class App {}
  const app = await NestFactory.createApplicationContext(App, { logger: false });
  onTestFinished(() => app.close());
  const inFlight = () => spillway.metrics().keys.find(({ key }) => key === 'points')!.inFlight;
  return { points: app.get(Points), spillway, inFlight, counts: () => spillway.counts('points') };
}

it('stays an Observable, passes on every value, and spends once for each call', async () => {
  const body = vi.fn(() => of(1, 2, 3));
  const { points, counts } = await start({ limits: [{ rate: '2/h' }] }, body);
  for (const expected of [
    [1, 2, 3],
    [1, 2, 3],
    ['later', 'still'],
  ]) {
    const returned = points.get();
    expect(returned).toBeInstanceOf(Observable);
    expect(await all(returned)).toEqual(expected);
  }
  expect(body).toHaveBeenCalledTimes(2);
  expect(counts()).toMatchObject({ ok: 2, limited: 1 });
});

it('counts failures, falls back and opens the breaker', async () => {
  const reached = vi.fn(down);
  const { points, counts } = await start({ breaker: { consecutiveFailures: 2 } }, () => defer(reached));
  for (let call = 0; call < 4; call++) expect(await all(points.get())).toEqual(['later', 'still']);
  expect(reached).toHaveBeenCalledTimes(2);
  expect(counts()).toMatchObject({ errors: 2, open: 2 });
});

it('answers a refusal of the very first call as either kind, without running the method', async () => {
  const body = vi.fn(() => of(1));
  const { points, spillway } = await start({}, body);
  spillway.degrade('points');
  const returned = points.get();
  expect(isObservable(returned)).toBe(true);
  expect(await all(returned)).toEqual(['later', 'still']);
  expect(await all(from(points.get()))).toEqual(['later', 'still']);
  expect(points.stated()).toBeInstanceOf(Observable);
  await expect(all(points.stated())).rejects.toMatchObject({ reason: 'degraded' });
  await expect(all(points.twice())).rejects.toMatchObject({ reason: 'degraded' });
  await expect(points.twice()).rejects.toMatchObject({ reason: 'degraded' });
  points.twice();
  await new Promise(setImmediate);
  expect(body).not.toHaveBeenCalled();
  spillway.restore();
  expect(await all(returned)).toEqual([1]);
});

it('keeps each kind through two decorators', async () => {
  const streams = await start({}, () => of(1, 2));
  const promises = await start({}, async () => 1);
  for (let call = 0; call < 3; call++) {
    expect(await all(streams.points.twice())).toEqual([1, 2]);
    expect(await promises.points.twice()).toBe(1);
  }
  expect([streams.counts().ok, promises.counts().ok]).toEqual([3, 3]);
  expect(isObservable(promises.points.twice())).toBe(false);
});

it('unsubscribes from a source that times out', async () => {
  const source = new Subject();
  const { points, counts, inFlight } = await start({ timeout: '5ms' }, () => source);
  expect(await all(points.get())).toEqual(['later', 'still']);
  expect([source.observed, counts().timeouts, inFlight()]).toEqual([false, 1, 0]);
});

it('times only the first value, holds the slot to the end, and does not retry a stream that has begun', async () => {
  const source = new Subject();
  const rule = { ...ONE_SLOT, timeout: '1s', retry: { attempts: 3 } };
  const { points, spillway, counts, inFlight } = await start(rule, () => source);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const ended = vi.fn();
  spillway.on('call', ended);
  const values = all(points.get());
  await vi.advanceTimersByTimeAsync(10);
  source.next(1);
  await vi.advanceTimersByTimeAsync(5000);
  source.next(2);
  expect(inFlight()).toBe(1);
  source.error(new Error('cut'));
  expect(await values).toEqual([1, 2, 'later', 'still']);
  expect(counts()).toMatchObject({ errors: 1, timeouts: 0, retries: 0 });
  expect(ended).toHaveBeenCalledExactlyOnceWith({ key: 'points', outcome: 'failure', latencyMs: 10 });
});

it('frees the slot at once when the subscriber leaves, and counts a success only if it had a value', async () => {
  const body = vi.fn<any>(() => NEVER);
  const { points, counts, inFlight } = await start(ONE_SLOT, body);
  points.get().subscribe().unsubscribe();
  expect([inFlight(), counts().ok, counts().errors]).toEqual([0, 0, 0]);
  body.mockReturnValue(concat(from(Promise.resolve(1)), NEVER));
  expect([await firstValueFrom(points.get()), await firstValueFrom(points.get())]).toEqual([1, 1]);
  body.mockReturnValue(
    from(
      (function* () {
        for (;;) yield 1;
      })(),
    ),
  );
  expect(await all(points.get().pipe(take(2)))).toEqual([1, 1]);
  expect([inFlight(), counts().ok]).toEqual([0, 3]);
});

it('admits each subscription when it is made, and runs the body once for all of them', async () => {
  const body = vi.fn<any>(() => from(new Promise((resolve) => setTimeout(resolve, 2, 1))));
  const { points, counts } = await start(ONE_SLOT, body);
  expect(await all(concat(points.get(), points.get(), points.get()))).toEqual([1, 1, 1]);
  body.mockClear().mockImplementation(down);
  await expect(all(points.stated().pipe(retry(2)))).rejects.toThrow('down');
  expect(body).toHaveBeenCalledOnce();
  expect(counts()).toMatchObject({ ok: 3, errors: 3 });
});

it('runs a body that nobody subscribes to, within the limit, and holds nothing for it', async () => {
  const body = vi.fn(() => of('sent'));
  const { points, inFlight } = await start({ limits: [{ rate: '2/h' }] }, body);
  const [, second] = [points.get(), points.get(), points.get()];
  await new Promise(setImmediate);
  expect([body.mock.calls.length, inFlight()]).toEqual([2, 0]);
  expect(await all(second)).toEqual(['sent']);
});

it("runs the body again for the rule's retry, and keeps a last good value that no subscriber can change", async () => {
  const body = vi.fn<any>(down).mockImplementationOnce(down);
  body.mockImplementationOnce(() => of({ points: 5 }));
  const rule = { retry: { attempts: 2 }, fallback: { lastGood: { maxAge: '1h' } } };
  const { points, spillway } = await start(rule, body);
  await lastValueFrom(points.get().pipe(tap((answer: any) => (answer.points = 0))));
  spillway.degrade('points');
  expect(await all(points.get())).toEqual([{ points: 5 }]);
});

it('guards an Observable that an async method resolves to', async () => {
  const { points, counts } = await start({}, async () => down());
  for (let call = 0; call < 2; call++) expect(await all(await points.get())).toEqual(['later', 'still']);
  expect(counts()).toMatchObject({ ok: 0, errors: 2 });
});
