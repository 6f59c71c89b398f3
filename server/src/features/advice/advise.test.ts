import { latencyBucket } from '@spillway/contract';
import { expect, it } from 'vitest';
import { mergeSamples, sampleOf } from '../metrics/sample.js';
import { advise } from './advise.js';

/** Ten calls a second through each phase of [seconds, mean latency, calls that time out]. */
function adviceOn(timeout, ...phases) {
  const samples = phases.flatMap(([length, ms, timeouts]) =>
    Array(length).fill(
      sampleOf({ key: 'pay', ok: 10 - timeouts, timeouts, latency: [latencyBucket(ms), 10], latencySumMs: 10 * ms }),
    ),
  );
  const seconds = samples.map((sample, second) => ({ second, sample })).slice(-3600);
  const minutes = Array.from({ length: Math.ceil(samples.length / 60) }, (_, n) => ({
    second: n * 60,
    sample: mergeSamples(samples.slice(n * 60, n * 60 + 60)),
  }));
  return advise('pay', { timeout }, { seconds, minutes, instances: 1, everUsed: true, unruledKeys: [] });
}

it.each([
  ['begins in the first minute', 20, [100, 300, 10]],
  ['lasts longer than the healthy time', 900, [7200, 300, 10]],
  ['is slow without failing', 900, [1800, 210, 0]],
])('does not take an incident that %s for the usual latency', (_, healthySeconds, incident) => {
  expect(adviceOn('300ms', [healthySeconds, 50, 0], incident)).toEqual([]);
  expect(adviceOn('80ms', [healthySeconds, 50, 0], incident)).toMatchObject([{ meanMs: 50, suggestedMs: [100, 150] }]);
});

it('still advises on a timeout that has always been too tight', () => {
  expect(adviceOn('100ms', [300, 90, 4])).toMatchObject([{ code: 'timeout-too-low', meanMs: 90, timeoutRate: 40 }]);
});

it('says nothing on a handful of calls', () => {
  expect(adviceOn('100ms', [1, 90, 4])).toEqual([]);
});
