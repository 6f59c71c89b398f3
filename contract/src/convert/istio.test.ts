import { loadAll } from 'js-yaml';
import { expect, it } from 'vitest';
import type { Rule } from '../rule/types.js';
import { toIstio } from './istio.js';

function exported(rules: Record<string, Rule>, options = {}) {
  const entries = Object.entries(rules).map(([key, rule]) => ({ key, rule }));
  const { text, notes } = toIstio({ service: 'payment', rules: entries, settings: [] }, options);
  return {
    resources: loadAll(text),
    notes: notes.map(({ kind, key, message }) => `${kind} ${key}: ${message}`).join('\n'),
  };
}

it('gives a DestinationRule for a key, and names all that differs', () => {
  const riskControl: Rule = {
    timeout: '1s',
    limits: [{ rate: '5/s' }, { algorithm: 'concurrency', max: 20, queue: 5 }],
    breaker: { errorRate: '30%', window: '1m', openFor: '1500ms' },
  };
  const { resources, notes } = exported(
    { riskControl },
    { hosts: new Map([['riskControl', 'risk.prod']]), namespace: 'shop' },
  );
  expect(resources).toEqual([
    {
      apiVersion: 'networking.istio.io/v1',
      kind: 'DestinationRule',
      metadata: { name: 'payment-to-risk-prod', namespace: 'shop' },
      spec: {
        host: 'risk.prod',
        workloadSelector: { matchLabels: { app: 'payment' } },
        trafficPolicy: {
          connectionPool: { http: { http2MaxRequests: 20, http1MaxPendingRequests: 5 } },
          outlierDetection: {
            consecutive5xxErrors: 5,
            interval: '1s',
            baseEjectionTime: '1.5s',
            maxEjectionPercent: 100,
          },
        },
      },
    },
  ]);
  expect(notes).toMatch(
    /timeout: .*VirtualService[^]*limit "token-bucket"[^]*not an error-rate breaker[^]*breaker.errorRate[^]*breaker.window/,
  );
});

it('never keeps a host out for a sweep that is longer than openFor', () => {
  const { resources } = exported({ a: { breaker: { window: '5m', openFor: '200ms' } } });
  expect(resources).toMatchObject([{ spec: { trafficPolicy: { outlierDetection: { interval: '0.2s' } } } }]);
});

it("reads the port in a key, and gives one host's ports one resource", () => {
  const limited = (max: number): Rule => ({ limits: [{ algorithm: 'concurrency', max }] });
  const pool = (max: number) => ({ connectionPool: { http: { http2MaxRequests: max } } });
  const { resources } = exported(
    { 'points.internal:8080': limited(1), 'points.internal': limited(2), admin: limited(3) },
    { hosts: new Map([['admin', 'points.internal:9090']]) },
  );
  const portLevelSettings = [
    { port: { number: 8080 }, ...pool(1) },
    { port: { number: 9090 }, ...pool(3) },
  ];
  expect(resources).toMatchObject([
    { spec: { host: 'points.internal', trafficPolicy: { ...pool(2), portLevelSettings } } },
  ]);
});

it('never turns a shadow guard, a limit of zero or a limit by user into one that Istio enforces on all', () => {
  const { resources, notes } = exported({
    a: { breaker: { mode: 'shadow' }, limits: [{ algorithm: 'concurrency', max: 0 }] },
    b: { limits: [{ algorithm: 'concurrency', max: 1, by: 'userId' }] },
  });
  expect(resources).toEqual([]);
  expect(notes.match(/^dropped/gm)).toHaveLength(3);
});

it('drops a key whose name gives no host, or the host of another', () => {
  const { resources, notes } = exported({
    riskControl: { breaker: {} },
    'risk control': { breaker: {} },
    风控: { breaker: {} },
  });
  expect(resources).toMatchObject([{ spec: { host: 'risk-control' } }]);
  expect(notes.match(/needs a host of its own/g)).toHaveLength(2);
});
