// Guards a method that returns an Observable. Its work starts at a subscription, so each subscription is one call.
import { clearImmediate, setImmediate } from 'node:timers';
import { isObservable, Observable, of, ReplaySubject, takeUntil, type Subscriber } from 'rxjs';
import type { Streaming } from '../../engine/context.js';
import type { CallContext, RunOptions } from '../../engine/types.js';
import { copyData } from '../../guards/copy-data.js';

export type GuardContext = CallContext & { streaming?: Streaming };

/** One call of a decorated method, with its arguments. */
export interface MethodCall {
  /** Runs the method's own body. */
  invoke(): unknown;
  /** Puts `work` through the key's guards. */
  guard(
    work: (context: GuardContext) => unknown,
    overrides: { signal: AbortSignal } & Pick<RunOptions<unknown>, 'cost' | 'fallback'>,
  ): Promise<unknown>;
  /** Whether an answer may be kept as the last good one. */
  keepsAnswers: boolean;
}

export const asObservable = (value: unknown): Observable<unknown> => (isObservable(value) ? value : of(value));

/** Ends a call that only made an Observable. It counts as nothing, and its slot is free at once. */
export function abandonCall(abandon: AbortController, context: GuardContext): void {
  abandon.abort();
  context.streaming?.endAnswer(undefined);
}

class GuardedSource {
  /** Whether the rate limits were spent on running the body, which covers the first subscription. */
  private isPaidFor: boolean;
  private cancelOpening: (() => void) | undefined;

  readonly observable = new Observable<unknown>((subscriber) => {
    this.cancelOpening?.();
    this.serve(subscriber);
  });

  constructor(
    private readonly call: MethodCall,
    /** What the method returned. As without a guard, later subscriptions share it and do not run the body again. */
    private source?: Observable<unknown>,
  ) {
    this.isPaidFor = source !== undefined;
    if (source === undefined) this.openUnlessSubscribed();
  }

  /**
   * Some methods start their work without a subscription, as `ClientProxy.emit` does, so the body runs even if nobody
   * subscribes.
   */
  private openUnlessSubscribed(): void {
    const immediate = setImmediate(() => {
      const abandon = new AbortController();
      const work = (context: GuardContext): void => {
        this.sourceFor(context.attempt);
        this.isPaidFor = true;
        abandonCall(abandon, context);
      };
      this.cancelOpening = () => abandon.abort();
      this.call.guard(work, { signal: abandon.signal, fallback: [] }).catch(() => undefined);
    });
    this.cancelOpening = () => clearImmediate(immediate);
  }

  private serve(subscriber: Subscriber<unknown>): void {
    const abandon = new AbortController();
    let hasEmitted = false;
    let hasEnded = false;
    // A subscriber that leaves once it has a value, as `firstValueFrom` does, was served.
    subscriber.add(() => hasEmitted || hasEnded || abandon.abort());

    const work = (context: GuardContext): Promise<unknown> =>
      new Promise((resolve, reject) => {
        const stop = new ReplaySubject<void>();
        let last: unknown;
        context.signal.addEventListener('abort', () => stop.next());
        subscriber.add(() => stop.next());
        this.sourceFor(context.attempt)
          .pipe(takeUntil(stop))
          .subscribe({
            next: (value) => {
              if (!hasEmitted) context.streaming?.beginAnswer();
              hasEmitted = true;
              last = this.call.keepsAnswers ? copyData(value) : undefined;
              subscriber.next(value);
            },
            error: reject,
            complete: () => {
              if (!context.signal.aborted) hasEnded = true;
              context.streaming?.endAnswer(last);
              resolve(last);
            },
          });
      });
    const overrides = { signal: abandon.signal, ...(this.isPaidFor && { cost: 0 }) };
    this.isPaidFor = false;
    this.call.guard(work, overrides).then(
      (fallback) => (hasEnded ? subscriber.complete() : void asObservable(fallback).subscribe(subscriber)),
      (error: unknown) => subscriber.error(error),
    );
  }

  /** A retry runs the body again, since an Observable made from a promise would only repeat its failure. */
  private sourceFor(attempt: number): Observable<unknown> {
    if (this.source === undefined || attempt > 1) this.source = asObservable(this.call.invoke());
    return this.source;
  }
}

/** Guards each subscription to what the method returns. `source` is that, if the method has run in an admitted call. */
export function guardSubscriptions(call: MethodCall, source?: Observable<unknown>): Observable<unknown> {
  return new GuardedSource(call, source).observable;
}
