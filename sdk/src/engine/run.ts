// One guarded call from end to end: admission, the call under its timeout, retries, and the fallback.
// It chains promises by hand, because an async function of this size costs as much as all the guards.
import { pause } from '../guards/time/timers.js';
import { admit, type Denial } from './admission.js';
import { blameFor, retryAfterOf, type Blame } from './blame.js';
import { checkRunOptions } from './call-options.js';
import { Context } from './context.js';
import { fallBack, type Provenance } from './fallbacks.js';
import type { GuardedKey } from './guarded-key.js';
import type { KeyTable } from './key-table.js';
import { waitForTurn } from './queueing.js';
import { Race, type Runner } from './race.js';
import type { Ticket } from './ticket.js';
import type { FallbackContext, GuardedCall, Outcome, RunOptions } from './types.js';

/** What the app's code threw is passed on as it is, whether or not it is an `Error`. */
const rejection = (thrown: unknown): Promise<never> => Promise.reject(thrown as Error);

const OUTCOMES: Record<Blame, Outcome> = { dependency: 'failure', caller: 'success', refusal: 'abandoned' };

const NOT_REPEATABLE =
  'The rule has a retry, but the code does not say that the call is safe to repeat, so it was not. Pass isRetryable, or put retry in the default rule.';

class Run<Value> implements Runner {
  private attempt = 1;
  private failure: FallbackContext | undefined = undefined;

  constructor(
    private readonly key: GuardedKey,
    private readonly call: GuardedCall<Value>,
    private readonly options: RunOptions<Value, unknown>,
    private readonly provenance: Provenance | undefined,
  ) {}

  /** The caller's answer or a promise of it. It may also throw the caller's error. */
  try(): unknown {
    const { key, options } = this;
    options.signal?.throwIfAborted();
    const admitted = admit(key, options.attributes, options, 'everything', performance.now());
    if (admitted.allowed === undefined)
      return waitForTurn(key, admitted, options, 'call').then((turn) => this.go(turn));
    return this.go(admitted);
  }

  invoke(context: Context): Promise<Value> {
    const { call } = this;
    try {
      return Promise.resolve(call(context));
    } catch (error) {
      return rejection(error);
    }
  }

  returned(ticket: Ticket, result: Value): unknown {
    const { key, options } = this;
    const now = performance.now();
    if (options.isFailureResult !== undefined && this.ask(options.isFailureResult, result, false)) {
      return this.erred(ticket, { result }, result, true);
    }
    ticket.settle('success', now);
    if (key.lastGood !== undefined && options.cacheKey) this.keep(options.cacheKey, result, now);
    return result;
  }

  threw(ticket: Ticket, error: unknown): unknown {
    const { isFailure } = this.options;
    if (isFailure === undefined || this.ask(isFailure, error, true)) {
      return this.erred(ticket, { error }, error, isFailure !== undefined);
    }
    ticket.settle('success', performance.now());
    throw error;
  }

  interrupted(): unknown {
    return this.failed({ key: this.key.name, reason: 'timeout', retryAfterMs: 0 }, true);
  }

  /** The caller gets a fallback whoever is to blame. If the app has called it a failure, a 4xx is one. */
  private erred(ticket: Ticket, shown: Partial<FallbackContext>, ending: unknown, isJudged: boolean): unknown {
    const { name, stats } = this.key;
    const found = blameFor(ending);
    const blame = isJudged && found === 'caller' ? 'dependency' : found;
    ticket.settle(OUTCOMES[blame], performance.now());
    if (blame === 'refusal') stats.counts.allowed++;
    const mayRetry = blame === 'dependency' && ticket.firstValue === undefined;
    return this.failed(
      { key: name, reason: 'error', ...shown, retryAfterMs: retryAfterOf(ending, Date.now()) },
      mayRetry,
    );
  }

  private go(ticket: Ticket | Denial): unknown {
    if (!ticket.allowed) return this.refused(ticket);
    const { key } = this;
    const { signal } = this.options;
    // It may have aborted in the instant since its turn in a queue.
    if (signal?.aborted) ticket.settle('abandoned', ticket.startedAt);
    signal?.throwIfAborted();
    if (this.attempt === 1) key.retry?.countFirstTry();
    else key.stats.counts.retries++;
    const context = new Context(this.attempt);
    if (key.needsOutcomes || key.timeouts.calls !== undefined) ticket.excuseStalls();
    if (key.timeouts.calls !== undefined || signal !== undefined) {
      return new Promise((resolve, reject) => new Race(this, ticket, context, resolve, reject).start(signal));
    }
    return this.invoke(context).then(
      (result) => this.returned(ticket, result),
      (error: unknown) => this.threw(ticket, error),
    );
  }

  private keep(cacheKey: string, result: Value, now: number): void {
    try {
      this.key.lastGood?.keep(cacheKey, result, now);
    } catch (error) {
      this.key.warnOnce('An answer could not be copied, so it is not kept as the last good one', error);
    }
  }

  /** A retry that is refused falls back for the failure that came before it. */
  private refused({ reason, retryAfterMs, guard }: Denial): unknown {
    const context = this.failure ?? { key: this.key.name, reason, retryAfterMs, limit: guard?.name };
    return fallBack(this.key, this.options, context, this.provenance);
  }

  private failed(failure: FallbackContext, mayRetry: boolean): unknown {
    const { signal } = this.options;
    signal?.throwIfAborted();
    const delayMs = mayRetry ? this.retryDelay(failure) : undefined;
    if (delayMs === undefined) return fallBack(this.key, this.options, failure, this.provenance);
    this.failure = failure;
    this.attempt++;
    return pause(delayMs, signal).then(() => this.try());
  }

  /** How long to wait before trying again, or undefined not to. */
  private retryDelay(failure: FallbackContext): number | undefined {
    const { retry, breaker, stats } = this.key;
    if (retry === undefined || (breaker?.shadow === false && breaker.isShut(performance.now()))) return undefined;
    if (!this.isRepeatable(failure) || !retry.claim(this.attempt, failure.retryAfterMs)) return undefined;
    if (!retry.shadow) return failure.retryAfterMs + retry.delayAfter(this.attempt);
    stats.counts.shadowRetries++;
    return undefined;
  }

  /** Only the code knows whether making a call twice is harmless. */
  private isRepeatable(failure: FallbackContext): boolean {
    const { isRetryable } = this.options;
    if (isRetryable !== undefined) return this.ask(isRetryable, failure, false);
    if (!this.key.repeatable) this.key.warn(NOT_REPEATABLE, performance.now());
    return this.key.repeatable;
  }

  /** The app's own judgement, or `otherwise` if that throws. A promise is truthy, and would fail every call. */
  private ask<Subject>(judge: (subject: Subject) => boolean, subject: Subject, otherwise: boolean): boolean {
    try {
      const verdict: unknown = judge(subject);
      if (!(verdict instanceof Promise)) return Boolean(verdict);
      verdict.catch(() => undefined);
      this.key.warnOnce('isFailure, isFailureResult or isRetryable returned a promise, which is ignored');
    } catch (error) {
      this.key.warnOnce('isFailure, isFailureResult or isRetryable threw', error);
    }
    return otherwise;
  }
}

export function run<Value>(
  keys: KeyTable,
  name: string,
  call: GuardedCall<Value>,
  options: RunOptions<Value, unknown>,
  provenance?: Provenance,
): Promise<unknown> {
  try {
    checkRunOptions(call, options);
    return Promise.resolve(new Run(keys.use(name), call, options, provenance).try());
  } catch (error) {
    return rejection(error);
  }
}
