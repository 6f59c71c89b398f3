import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { expect, it } from 'vitest';
import { advance, fail, guarded, KEY, useFakeClock } from '../../test/guarded.js';
import { instrument } from './otel.js';

class Reader extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}

  async read() {
    const { resourceMetrics } = await this.collect();
    const metrics = resourceMetrics.scopeMetrics.flatMap((scope) => scope.metrics);
    return Object.fromEntries(
      metrics.map(({ descriptor, dataPoints }) => [
        descriptor.name,
        dataPoints.map(({ attributes, value }) => ({ ...attributes, value })),
      ]),
    );
  }
}

useFakeClock();

it('publishes totals, states, gauges and latency, whatever the server has been told', async () => {
  const { spillway, run, report } = guarded({ breaker: { consecutiveFailures: 1 } });
  const reader = new Reader();
  const stop = instrument(spillway, new MeterProvider({ readers: [reader] }));
  spillway.gauge('pool', () => 0.25);
  await run(() => advance(40));
  report();
  await run(fail);
  await run();

  const key = KEY;
  const metrics = await reader.read();
  expect(metrics).toMatchObject({
    'spillway.calls': [
      { key, outcome: 'success', value: 1 },
      { key, outcome: 'failure', value: 1 },
      { key, outcome: 'timeout', value: 0 },
      { key, outcome: 'allowed', value: 0 },
    ],
    'spillway.refusals': expect.arrayContaining([
      { key, reason: 'open', shadow: false, value: 1 },
      { key, reason: 'limited', shadow: false, value: 0 },
    ]),
    'spillway.fallbacks': [{ key, value: 2 }],
    'spillway.breaker.state': [{ key, value: 2 }],
    'spillway.gauge': [{ name: 'pool', value: 0.25 }],
    'spillway.call.duration': [{ key, outcome: 'success', value: { count: 1, sum: 0.04 } }, { outcome: 'failure' }],
  });

  stop();
  await advance(5000);
  await run();
  expect((await reader.read())['spillway.call.duration'][0].value.count).toBe(1);
});

it("leaves room among OpenTelemetry's series for the real counts of many keys", async () => {
  const { spillway } = guarded({});
  const reader = new Reader();
  instrument(spillway, new MeterProvider({ readers: [reader] }));
  for (let at = 0; at < 900; at++) {
    spillway.force(`key-${at}`, 'limited');
    spillway.tryAcquire(`key-${at}`);
  }
  const refusals = (await reader.read())['spillway.refusals'];
  expect(refusals.filter(({ reason, value }) => reason === 'limited' && value === 1)).toHaveLength(900);
});
