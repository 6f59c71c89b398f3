import type { Breaker, Rule } from '../../rule/types.js';
import { matchWord } from '../../values/fields.js';
import { quote } from '../../values/suggest.js';
import { fromMs } from '../../values/units.js';
import { UNBOUNDED_WAIT, type Vocabulary, withLimit } from '../draft.js';
import { type Properties, rateOf, required, tidyNumber, Unusable } from '../properties.js';

export interface Module extends Vocabulary {
  convert: (fields: Properties, rule: Rule, inexact: (message: string) => void) => Rule;
}

const MOST_ATTEMPTS = 10;
const WAITING_PLACES = 1000;

const REPORTING = [
  ...['baseConfig', 'registerHealthIndicator', 'allowHealthIndicatorToFail', 'eventConsumerBufferSize'],
  ...['subscribeForEvents', 'writableStackTraceEnabled', 'ignoreClassBindingExceptions'],
];

const each = (names: string[], advice: string): Record<string, string> =>
  Object.fromEntries(names.map((name) => [name, advice]));

/** The later names are those of older versions. */
const OPEN_FOR = ['waitDurationInOpenState', 'waitDurationInOpenStateMillis', 'waitInterval'];

const IN_CODE = 'say which errors count with isFailure in the call';

const OLD_NAMES = [
  ...['ringBufferSizeInClosedState', 'ringBufferSizeInHalfOpenState', 'waitDurationInOpenStateMillis', 'waitInterval'],
  ...['limitRefreshPeriodInMillis', 'timeoutInMillis', 'maxConcurrentCall', 'maxWaitTime', 'maxRetryAttempts'],
];

export function noteOldNames(fields: Properties, inexact: (message: string) => void): void {
  for (const name of OLD_NAMES.filter((each) => fields.find(each)))
    inexact(`${name} is read as in older versions; Resilience4j 2.3 ignores it`);
}

function thresholdOf(fields: Properties, name: string): number | undefined {
  const percent = fields.percent(name);
  if (percent === undefined || percent >= 1) return percent;
  throw new Unusable(`${name} is ${percent}, and Resilience4j refuses a percentage under 1`, fields.find(name));
}

/**
 * Resilience4j builds a backoff where the wait is set, from the fields in `beside`, and inherits it whole.
 * Gives undefined for a wait that does not grow.
 */
function backoffOf(
  fields: Properties,
  beside: Properties,
  names: { wait: string; max: string },
  inexact: (message: string) => void,
): { multiplier: number; maxMs?: number } | undefined {
  const isOn = beside.flag('enableExponentialBackoff') ?? false;
  if (isOn !== (fields.flag('enableExponentialBackoff') ?? false))
    inexact(`enableExponentialBackoff has no effect, as in Resilience4j, since no ${names.wait} is beside it`);
  if (!isOn) return undefined;
  const multiplier = beside.number('exponentialBackoffMultiplier');
  if (multiplier !== undefined) return multiplier > 1 ? { multiplier, maxMs: beside.ms(names.max) } : undefined;
  if (fields.find(names.max))
    inexact(`${names.max} has no effect, as in Resilience4j, since no exponentialBackoffMultiplier is beside it`);
  return { multiplier: 1.5 };
}

function windowOf(fields: Properties): Breaker {
  const type = fields.text('slidingWindowType') ?? 'COUNT_BASED';
  const kind = matchWord(type, ['COUNT_BASED', 'TIME_BASED']);
  if (!kind) throw new Unusable(`slidingWindowType must be COUNT_BASED or TIME_BASED, not ${quote(type)}`);
  const size = fields.number('slidingWindowSize', 'ringBufferSizeInClosedState') ?? 100;
  const minCalls = fields.number('minimumNumberOfCalls', 'ringBufferSizeInClosedState') ?? 100;
  if (kind === 'TIME_BASED') return { minCalls, window: fromMs(size * 1000) };
  // Resilience4j never waits for more calls than its window holds.
  return { minCalls: Math.min(minCalls, size), window: `${size} calls` };
}

const circuitbreaker: Module = {
  known: [
    ...REPORTING,
    ...['failureRateThreshold', 'slowCallRateThreshold', 'slowCallDurationThreshold', 'minimumNumberOfCalls'],
    ...['slidingWindowType', 'slidingWindowSize', 'ringBufferSizeInClosedState', 'ringBufferSizeInHalfOpenState'],
    ...[...OPEN_FOR, 'permittedNumberOfCallsInHalfOpenState'],
    ...['enableExponentialBackoff', 'exponentialBackoffMultiplier', 'exponentialMaxWaitDurationInOpenState'],
    ...['automaticTransitionFromOpenToHalfOpenEnabled', 'randomizedWaitFactor', 'slidingWindowSynchronizationStrategy'],
  ],
  dropped: {
    ...each(['recordExceptions', 'ignoreExceptions', 'recordFailurePredicate', 'ignoreExceptionPredicate'], IN_CODE),
    recordResultPredicate: 'throw for a result that should count as a failure',
    maxWaitDurationInHalfOpenState: 'give the rule a timeout, which bounds each probe',
    enableRandomizedWait: 'the time spent open is not randomised',
    initialState: 'a rule holds no state; force a breaker with spillway breaker',
  },
  convert(fields, rule, inexact) {
    const slowRate = thresholdOf(fields, 'slowCallRateThreshold');
    const slowMs = fields.ms('slowCallDurationThreshold');
    const probes = fields.number('permittedNumberOfCallsInHalfOpenState', 'ringBufferSizeInHalfOpenState') ?? 10;
    const breaker: Breaker = {
      errorRate: `${tidyNumber(thresholdOf(fields, 'failureRateThreshold') ?? 50)}%`,
      ...windowOf(fields),
      openFor: fromMs(fields.ms(...OPEN_FOR) ?? 60_000),
      probes,
    };
    if ((slowRate ?? slowMs) !== undefined) {
      Object.assign(breaker, { slowCallRate: `${tidyNumber(slowRate ?? 100)}%`, slowCall: fromMs(slowMs ?? 60_000) });
    }
    const names = { wait: 'waitDurationInOpenState', max: 'exponentialMaxWaitDurationInOpenState' };
    const backoff = backoffOf(fields, fields.from(OPEN_FOR, 1), names, inexact);
    if (backoff) {
      breaker.maxOpenFor = fromMs(backoff.maxMs ?? 3_600_000);
      inexact(`the time spent open doubles up to ${breaker.maxOpenFor}; its multiplier was ${backoff.multiplier}`);
    }
    if (probes > 1) inexact(`one failed probe reopens the breaker; Resilience4j judged the rate of all ${probes}`);
    return { ...rule, breaker };
  },
};

const ratelimiter: Module = {
  known: [
    ...REPORTING,
    ...['limitForPeriod', 'limitRefreshPeriod', 'limitRefreshPeriodInMillis', 'timeoutDuration', 'timeoutInMillis'],
  ],
  convert(fields, rule, inexact) {
    const periodMs = fields.ms('limitRefreshPeriod', 'limitRefreshPeriodInMillis') ?? 0;
    if (periodMs < 1)
      throw new Unusable('limitRefreshPeriod is under 1ms (its default is 500ns), which limits nothing');
    const rate = rateOf(fields.number('limitForPeriod') ?? 50, periodMs);
    const waitMs = fields.ms('timeoutDuration', 'timeoutInMillis') ?? 5000;
    if (waitMs > 0) {
      inexact(
        `timeoutDuration let a call wait ${fromMs(waitMs)} for the next period; now it is refused at once (leaky-bucket queues)`,
      );
    }
    return withLimit(rule, { algorithm: 'fixed-window', rate });
  },
};

const bulkhead: Module = {
  known: [...REPORTING, 'maxConcurrentCalls', 'maxConcurrentCall', 'maxWaitDuration', 'maxWaitTime'],
  dropped: { fairCallHandlingEnabled: 'waiting calls always go in order' },
  convert(fields, rule, inexact) {
    const max = fields.number('maxConcurrentCalls', 'maxConcurrentCall') ?? 25;
    const waitMs = fields.ms('maxWaitDuration', 'maxWaitTime') ?? 0;
    if (waitMs === 0) return withLimit(rule, { algorithm: 'concurrency', max });
    inexact(`any number of calls could wait for the bulkhead; now ${WAITING_PLACES} can`);
    return withLimit(rule, { algorithm: 'concurrency', max, queue: WAITING_PLACES, maxWait: fromMs(waitMs) });
  },
};

const threadPoolBulkhead: Module = {
  known: [...REPORTING, 'maxThreadPoolSize', 'coreThreadPoolSize', 'queueCapacity', 'keepAliveDuration'],
  dropped: { contextPropagators: "AsyncLocalStorage carries the caller's context" },
  convert(fields, rule, inexact) {
    const max = required(fields.number('maxThreadPoolSize'), 'maxThreadPoolSize (whose default is the core count)');
    const queue = fields.number('queueCapacity') ?? 100;
    const maxWait = rule.timeout ?? UNBOUNDED_WAIT;
    inexact(`the thread pool becomes a concurrency limit of maxThreadPoolSize, whose queue waits up to ${maxWait}`);
    return withLimit(rule, { algorithm: 'concurrency', max, ...(queue > 0 && { queue, maxWait }) });
  },
};

const timelimiter: Module = {
  known: [...REPORTING, 'timeoutDuration', 'cancelRunningFuture'],
  convert(fields, rule, inexact) {
    if (fields.flag('cancelRunningFuture') === false)
      inexact("cancelRunningFuture is off; ignore the call's signal for that");
    return { ...rule, timeout: fromMs(fields.ms('timeoutDuration') ?? 1000) };
  },
};

const retry: Module = {
  known: [
    ...REPORTING,
    ...['maxAttempts', 'maxRetryAttempts', 'waitDuration', 'enableRandomizedWait', 'randomizedWaitFactor'],
    ...['enableExponentialBackoff', 'exponentialBackoffMultiplier', 'exponentialMaxWaitDuration'],
  ],
  dropped: {
    ...each(['retryExceptions', 'ignoreExceptions', 'retryExceptionPredicate'], IN_CODE),
    ...each(['resultPredicate', 'failAfterMaxAttempts'], 'throw for a result that should be retried'),
    ...each(['intervalBiFunction', 'consumeResultBeforeRetryAttempt'], 'it names Java code'),
  },
  convert(fields, rule, inexact) {
    const attempts = fields.number('maxAttempts', 'maxRetryAttempts') ?? 3;
    const waitMs = fields.ms('waitDuration') ?? 500;
    const names = { wait: 'waitDuration', max: 'exponentialMaxWaitDuration' };
    const backoff = backoffOf(fields, fields.from([names.wait]), names, inexact);
    const maxBackoff = fromMs(backoff ? (backoff.maxMs ?? waitMs * 2 ** Math.min(attempts, MOST_ATTEMPTS)) : waitMs);
    if (attempts > MOST_ATTEMPTS) inexact(`${attempts} attempts become ${MOST_ATTEMPTS}, the most that a rule allows`);
    inexact('retries have jitter, any backoff doubles, and a budget keeps them to 20% of calls');
    inexact('from the server, retry repeats only the calls that your code declares safe to repeat');
    return { ...rule, retry: { attempts: Math.min(attempts, MOST_ATTEMPTS), backoff: fromMs(waitMs), maxBackoff } };
  },
};

export const MODULES = {
  circuitbreaker,
  ratelimiter,
  bulkhead,
  'thread-pool-bulkhead': threadPoolBulkhead,
  timelimiter,
  retry,
};
