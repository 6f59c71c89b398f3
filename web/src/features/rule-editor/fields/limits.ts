import { RULE_DEFAULTS, type Algorithm } from '@spillway/contract';
import type { Language } from '../../../lib/i18n';
import type { Draft } from '../../forms/draft';
import { option, type FieldSpec } from '../../forms/field-spec';
import { MODE } from './general';

const { limit, adaptive } = RULE_DEFAULTS;

const NAME: FieldSpec = {
  name: 'name',
  example: 'per-user',
  en: ['Name', 'Keeps its counters across edits'],
  zh: ['名称', '修改规则后据此保留计数'],
};
const RATE: FieldSpec = { name: 'rate', example: '100/s, 5/h', en: ['Rate'], zh: ['速率'] };
const BURST: FieldSpec = {
  name: 'burst',
  kind: 'number',
  en: ['Burst', 'By default, the count in the rate'],
  zh: ['突发量', '默认等于速率中的次数'],
};
const COST: FieldSpec = {
  name: 'cost',
  kind: 'number',
  byDefault: limit.cost,
  en: ['Cost of a call'],
  zh: ['每次调用的消耗'],
};
const MAX: FieldSpec = { name: 'max', kind: 'number', example: '20', en: ['Calls at once'], zh: ['最大并发数'] };
const MAX_WAIT: FieldSpec = { name: 'maxWait', byDefault: limit.maxWait, en: ['Longest wait'], zh: ['最长等待'] };
const BY: FieldSpec = {
  name: 'by',
  example: 'userId',
  en: ['For each', 'Each value gets its own quota'],
  zh: ['按属性限流', '该属性的每个值各有一份配额'],
};
const SHOW_VALUES: FieldSpec = {
  name: 'showValues',
  kind: 'flag',
  wide: true,
  en: [
    'Show refused values unmasked',
    'Every viewer can then read them. Never for API keys, addresses or other personal data',
  ],
  zh: ['不脱敏显示被拒绝的属性值', '所有查看者都能看到原值。请勿用于 API 密钥、地址或其他个人数据'],
};
const EXCEPTED: FieldSpec = { name: 'value', en: ['Value'], zh: ['属性值'] };
const EXCEPTED_RATE: FieldSpec = { ...RATE, example: '500/s, unlimited' };

export const SCOPE: FieldSpec = {
  name: 'scope',
  options: [option('instance', 'Each instance', '每个实例'), option('fleet', 'The whole fleet', '整个集群')],
  byDefault: limit.scope,
  en: ['Scope'],
  zh: ['范围'],
};

/** What every algorithm has among its further options. */
export const COMMON: FieldSpec[] = [
  {
    name: 'shedAt',
    byDefault: limit.shedAt,
    en: ['Shed at', 'Sheddable calls stop at this much use'],
    zh: ['低优先级阈值', '用量达到此比例即拒绝可丢弃的调用'],
  },
  {
    name: 'reserve',
    byDefault: limit.reserve,
    en: ['Reserve', 'Kept for critical calls'],
    zh: ['预留比例', '仅供关键调用使用'],
  },
  MODE,
];

interface AlgorithmForm extends Record<Language, readonly [name: string, hint: string]> {
  fields: FieldSpec[];
  more: FieldSpec[];
  /** The fields of one exception, if it takes any. */
  exception?: FieldSpec[];
}

/** A new algorithm takes one entry here. */
export const ALGORITHM_FORMS: Record<Algorithm, AlgorithmForm> = {
  'token-bucket': {
    en: ['Token bucket', 'A steady rate, with room for bursts'],
    zh: ['令牌桶', '平稳速率，允许突发'],
    fields: [RATE, SCOPE, BY, BURST, NAME],
    more: [
      {
        name: 'warmUp',
        example: '30s',
        en: ['Warm up over', 'From a third of the rate, after idling'],
        zh: ['预热时长', '空闲后从三分之一速率开始爬升'],
      },
      COST,
      SHOW_VALUES,
    ],
    exception: [EXCEPTED, EXCEPTED_RATE, { ...BURST, en: ['Burst'], zh: ['突发量'] }],
  },
  'leaky-bucket': {
    en: ['Leaky bucket', 'Even pacing: calls wait their turn'],
    zh: ['漏桶', '匀速通过，调用排队等待'],
    fields: [RATE, SCOPE, BY, MAX_WAIT, NAME],
    more: [COST, SHOW_VALUES],
    exception: [EXCEPTED, EXCEPTED_RATE],
  },
  'fixed-window': {
    en: ['Fixed window', 'A count that resets each period'],
    zh: ['固定窗口', '每个周期重新计数'],
    fields: [RATE, SCOPE, BY, NAME],
    more: [COST, SHOW_VALUES],
    exception: [EXCEPTED, EXCEPTED_RATE],
  },
  'sliding-window': {
    en: ['Sliding window', 'A count with no spike at the reset'],
    zh: ['滑动窗口', '周期边界处不会出现突刺'],
    fields: [RATE, SCOPE, BY, NAME],
    more: [COST, SHOW_VALUES],
    exception: [EXCEPTED, EXCEPTED_RATE],
  },
  concurrency: {
    en: ['Concurrency', 'A bulkhead: so many calls at once'],
    zh: ['并发数', '舱壁隔离，限制同时进行的调用'],
    fields: [
      MAX,
      SCOPE,
      BY,
      {
        name: 'queue',
        kind: 'number',
        byDefault: 0,
        en: ['Queue', 'Calls that may wait for a slot'],
        zh: ['队列长度', '可排队等待的调用数'],
      },
      NAME,
    ],
    more: [MAX_WAIT, SHOW_VALUES],
    exception: [EXCEPTED, MAX],
  },
  adaptive: {
    en: ['Adaptive', 'Finds the capacity from latency'],
    zh: ['自适应', '根据耗时自动探测容量'],
    fields: [
      { name: 'min', kind: 'number', byDefault: adaptive.min, en: ['Fewest at once'], zh: ['最小并发数'] },
      { ...MAX, byDefault: adaptive.max, en: ['Most at once'] },
      { name: 'initial', kind: 'number', byDefault: adaptive.initial, en: ['Start from'], zh: ['初始并发数'] },
      NAME,
    ],
    more: [],
  },
};

/** The same limit under another algorithm: what still applies is kept, and the rest is dropped. */
export function withAlgorithm(draft: Draft, algorithm: Algorithm): Draft {
  const { fields, more, exception = [] } = ALGORITHM_FORMS[algorithm];
  const keep = (part: Draft, specs: FieldSpec[]): Draft =>
    Object.fromEntries(Object.entries(part).filter(([name]) => specs.some((spec) => spec.name === name)));
  const exceptions = exception.length > 0 ? (draft.exceptions as Draft[] | undefined) : undefined;
  return {
    ...(algorithm !== limit.algorithm && { algorithm }),
    ...keep(draft, [...fields, ...more, ...COMMON]),
    ...(exceptions && { exceptions: exceptions.map((each) => keep(each, exception)) }),
  };
}
