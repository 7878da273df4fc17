import { Observable, type Observer, type Operator, type Subscription } from 'rxjs';
import { messageOf } from './errors.js';
import type { Log } from './log.js';

type Handlers<T> = Partial<Observer<T>> | ((value: T) => void) | null;

/**
 * `source`, for handing to users. RxJS rethrows a subscriber's error from a timer, which ends the process;
 * here it is logged instead, through `pipe` too.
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

  override lift<R>(operator?: Operator<T, R>): Observable<R> {
    return guarded(super.lift(operator), this.#log);
  }

  override subscribe(
    first?: Handlers<T>,
    error?: ((error: unknown) => void) | null,
    complete?: (() => void) | null,
  ): Subscription {
    // An operator's own subscriber must arrive unwrapped, or it could not unsubscribe during the first value.
    if (first && 'unsubscribe' in first) return this.#source.subscribe(first);
    const observer = first && typeof first === 'object' ? first : { next: first, error, complete };
    return this.#source.subscribe({
      next: (value) => this.#attempt(() => observer.next?.(value)),
      error: (cause: unknown) => (observer.error ? this.#attempt(() => observer.error?.(cause)) : this.#report(cause)),
      complete: () => this.#attempt(() => observer.complete?.()),
    });
  }

  #attempt(handler: () => unknown): void {
    try {
      const result = handler() as Partial<Promise<unknown>> | undefined;
      void result?.catch?.((error: unknown) => this.#report(error));
    } catch (error) {
      this.#report(error);
    }
  }

  #report(error: unknown): void {
    this.#log.error(`A subscriber failed: ${messageOf(error)}`);
  }
}
