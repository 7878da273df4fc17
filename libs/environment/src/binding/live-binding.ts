import { inspect } from 'node:util';
import { type Live, type Log } from 'nest-cloud-kubernetes/core/internal';
import { guarded } from 'nest-cloud-kubernetes/runtime/internal';
import { type Observable, Subject } from 'rxjs';
import type { Bound } from './bind.js';

/** The steps of a reload, apart, so that every binding takes one before any takes the next. */
export interface PreparedChange {
  swap(): void;
  notify(): void;
}

/** A bound definition that follows reloads. */
export class LiveBinding<T> implements Live<T> {
  value: T;
  readonly #changes = new Subject<T>();
  readonly #isStale: () => boolean;
  readonly #log: Log;
  #bound: Bound<T>;

  constructor(bound: Bound<T>, isStale: () => boolean, log: Log) {
    this.#isStale = isStale;
    this.#log = log;
    this.#bound = bound;
    this.value = this.#bound.value;
  }

  get stale(): boolean {
    return this.#isStale();
  }

  get changes(): Observable<T> {
    return guarded(this.#changes, this.#log);
  }

  get bound(): Bound<T> {
    return this.#bound;
  }

  prepare(next: Bound<T>): PreparedChange {
    const changed = next.value !== this.value;
    return {
      swap: () => {
        this.#bound = next;
        this.value = next.value;
      },
      notify: () => changed && this.#changes.next(next.value),
    };
  }

  close(): void {
    this.#changes.complete();
  }

  // Logging a provider that holds this must not print a Secret.
  toJSON(): object {
    return { stale: this.stale };
  }

  [inspect.custom](): string {
    return `LiveConfig { stale: ${this.stale} }`;
  }
}
