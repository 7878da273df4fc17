import { type Log, messageOf } from 'nest-cloud-kubernetes/core/internal';
import { config, Observable, type Observer, type OperatorFunction, type Subscription } from 'rxjs';
import { replaceFinalObserver } from './nest/rxjs-subscribers.js';

type Handlers<T> = Partial<Observer<T>> | ((value: T) => void) | null;

/** `merge(a.changes, b.changes)` reaches one observer twice, and `switchMap` does so without end. */
const guards = new WeakSet<object>();

/**
 * `source`, for handing to users. RxJS rethrows a subscriber's error from a timer, which ends the process; here it is
 * logged instead, also behind operators, `merge` and its kind, and Subjects.
 */
export function guarded<T>(source: Observable<T>, log: Log): Observable<T> {
  return new GuardedObservable(source, log);
}

class GuardedObservable<T> extends Observable<T> {
  readonly #source: Observable<T>;
  readonly #log: Log;

  constructor(source: Observable<T>, log: Log) {
    super();
    this.#source = source;
    this.#log = log;
  }

  override pipe(...operators: OperatorFunction<never, unknown>[]): Observable<never> {
    return guarded(super.pipe(...(operators as [])), this.#log) as Observable<never>;
  }

  override subscribe(
    first?: Handlers<T>,
    error?: ((error: unknown) => void) | null,
    complete?: (() => void) | null,
  ): Subscription {
    // An operator's own subscriber must arrive unwrapped, or it could not unsubscribe during the first value.
    if (first && 'add' in first && 'unsubscribe' in first) {
      replaceFinalObserver(first, (observer) => guardObserver(observer, this.#log));
      return this.#source.subscribe(first);
    }
    const given = { next: first ?? undefined, error: error ?? undefined, complete: complete ?? undefined };
    const observer = first && typeof first === 'object' ? first : (given as Partial<Observer<T>>);
    return this.#source.subscribe(guardObserver(observer, this.#log));
  }
}

function guardObserver<T>(observer: Partial<Observer<T>>, log: Log): Partial<Observer<T>> {
  if (guards.has(observer)) return observer;
  const report = (error: unknown): void => log.error(`A subscriber failed: ${messageOf(error)}`);
  const guard: Observer<T> = {
    next: (value) => attempt(() => observer.next?.(value), report),
    error: (cause: unknown) => (observer.error ? attempt(() => observer.error?.(cause), report) : report(cause)),
    complete: () => attempt(() => observer.complete?.(), report),
  };
  guards.add(guard);
  return guard;
}

/**
 * A handler may pass the value to a Subject, as `share` does, whose subscribers' errors RxJS catches itself and reports
 * from a timer. Timers of one length fire in order, so two around the handler take those errors and none of the app's others.
 */
function attempt(handler: () => unknown, report: (error: unknown) => void): void {
  let former: typeof config.onUnhandledError = null;
  setTimeout(() => {
    former = config.onUnhandledError;
    config.onUnhandledError = report;
  }).unref();
  try {
    const result = handler() as Partial<Promise<unknown>> | undefined;
    void result?.catch?.(report);
  } catch (error) {
    report(error);
  } finally {
    setTimeout(() => {
      if (config.onUnhandledError === report) config.onUnhandledError = former;
    }).unref();
  }
}
