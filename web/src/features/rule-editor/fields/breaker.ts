import { RULE_DEFAULTS } from '@spillway/contract';
import type { FieldSpec } from '../../forms/field-spec';
import { MODE } from './general';

const { errorRate, minCalls, window, openFor, probes } = RULE_DEFAULTS.breaker;

export const BREAKER: FieldSpec[] = [
  {
    name: 'errorRate',
    example: '30%',
    en: ['Error rate', `${errorRate} if no threshold is given`],
    zh: ['错误率', `未设任何阈值时为 ${errorRate}`],
  },
  {
    name: 'window',
    byDefault: window,
    en: ['Window', 'A time, or a count such as 100 calls'],
    zh: ['统计窗口', '时长，或次数（如 100 calls）'],
  },
  {
    name: 'minCalls',
    kind: 'number',
    byDefault: minCalls,
    en: ['Minimum calls', 'With fewer calls, no rate is judged'],
    zh: ['最少调用数', '少于此数不按比例判断'],
  },
  { name: 'slowCallRate', example: '50%', en: ['Slow-call rate'], zh: ['慢调用比例'] },
  { name: 'slowCall', example: '500ms', en: ['A call is slow after'], zh: ['慢调用耗时'] },
  { name: 'openFor', byDefault: openFor, en: ['Stay open for'], zh: ['熔断时长'] },
];

export const BREAKER_MORE: FieldSpec[] = [
  { name: 'errorCount', kind: 'number', en: ['Errors in the window'], zh: ['窗口内错误数'] },
  { name: 'consecutiveFailures', kind: 'number', en: ['Failures in a row'], zh: ['连续失败次数'] },
  {
    name: 'maxOpenFor',
    example: '1m',
    en: ['Longest time open', 'Each failed probe doubles it, up to this'],
    zh: ['最长熔断时长', '每次探测失败后翻倍，直至此值'],
  },
  {
    name: 'probes',
    kind: 'number',
    byDefault: probes,
    en: ['Probes', 'Test calls while half-open'],
    zh: ['探测次数', '半开状态下的试探调用'],
  },
  {
    name: 'rampUp',
    example: '10s',
    en: ['Ramp up over', 'Traffic returns gradually after closing'],
    zh: ['流量恢复时长', '关闭后逐步放回流量'],
  },
  MODE,
];
