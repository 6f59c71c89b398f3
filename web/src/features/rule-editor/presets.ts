import type { Rule } from '@spillway/contract';
import type { Language } from '../../lib/i18n';

interface Preset extends Record<Language, readonly [name: string, hint: string]> {
  rule: Rule;
}

export const PRESETS: Preset[] = [
  {
    en: ['A payment call', 'Must go through: isolated, never retried, and degraded only if a person agrees'],
    zh: ['支付调用', '必须成功：隔离资源、不重试，降级前须人工确认'],
    rule: {
      timeout: '3s',
      limits: [{ name: 'pool', algorithm: 'concurrency', max: 50, queue: 50 }],
      breaker: { errorRate: '50%', openFor: '5s', probes: 3, rampUp: '10s' },
      degrade: { tier: 3, when: 'errorRate > 50% for 1m', trigger: 'ask' },
    },
  },
  {
    en: ['A non-core call', 'Nice to have: fails fast, and degrades and recovers by itself'],
    zh: ['非核心调用', '可有可无：快速失败，自动降级并自动恢复'],
    rule: {
      timeout: '300ms',
      limits: [{ name: 'pool', algorithm: 'concurrency', max: 20 }],
      breaker: { errorRate: '30%' },
      degrade: { tier: 1, when: 'errorRate > 30% for 30s', recoverWhen: 'errorRate < 10% for 1m' },
    },
  },
  {
    en: ['A public API', 'Open to anyone: a cap for the fleet, and a fair share for each address'],
    zh: ['公开 API', '对外开放：限制集群总量，并为每个 IP 分配配额'],
    rule: {
      limits: [
        { name: 'total', rate: '1000/s', scope: 'fleet' },
        { name: 'per-ip', algorithm: 'sliding-window', rate: '600/m', by: 'ip' },
      ],
    },
  },
];
