// Gives a guarded method's caller what the method itself gives: a promise, or an Observable.
import { defer, isObservable, mergeMap, type Observable } from 'rxjs';
import { abandonCall, asObservable, guardSubscriptions, type GuardContext, type MethodCall } from './observables.js';

const OBSERVABLE_METHODS = ['subscribe', 'pipe', 'lift', 'forEach', 'toPromise'] as const;

const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as Partial<PromiseLike<unknown>> | null | undefined)?.then === 'function';

/** A promise that is also an Observable, for a call that was answered before its method had ever run. */
function eitherKind(answer: Promise<unknown>, again: () => Observable<unknown>): unknown {
  let subscriptions = 0;
  const observable = defer(() => (subscriptions++ === 0 ? defer(() => answer).pipe(mergeMap(asObservable)) : again()));
  // An Observable that nobody subscribes to must not end the process with an unhandled rejection.
  answer.catch(() => undefined);
  const methods = OBSERVABLE_METHODS.map((name) => [name, observable[name].bind(observable)]);
  const interop = (Symbol.observable as symbol | undefined) ?? '@@observable';
  return Object.assign(answer, Object.fromEntries(methods), { [interop]: () => observable });
}

/** Calls one decorated method. Unless its type says so, what the method returns is known only once it has run. */
export class MethodCaller {
  constructor(private returnsObservable?: boolean) {}

  call(call: MethodCall): unknown {
    if (this.returnsObservable === true) return guardSubscriptions(call);
    const abandon = new AbortController();
    let source: Observable<unknown> | undefined;
    let observable: Observable<unknown> | undefined;
    const guarded = (): Observable<unknown> => (observable ??= guardSubscriptions(call, source));
    const work = (context: GuardContext): unknown => {
      const take = (value: unknown): unknown => {
        if (!isObservable(value) || context.signal.aborted) return value;
        source = value;
        abandonCall(abandon, context);
        return undefined;
      };
      const returned = call.invoke();
      // Another guard's answer can be both a promise and an Observable, and then does not show the method's type.
      if (!(isThenable(returned) && isObservable(returned))) this.returnsObservable = isObservable(returned);
      return isThenable(returned) ? returned.then(take) : take(returned);
    };
    const answer = call.guard(work, { signal: abandon.signal }).then(
      (value) => (source === undefined ? value : guarded()),
      (error: unknown) => {
        if (source === undefined) throw error;
        return guarded();
      },
    );
    if (source !== undefined) return guarded();
    return this.returnsObservable === false ? answer : eitherKind(answer, guarded);
  }
}
