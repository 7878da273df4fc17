import type { Observable } from 'rxjs';

/** A value that the package keeps current. */
export interface Live<T> {
  /** Immutable, and replaced whole: read it each time instead of keeping it. */
  readonly value: T;
  /** Whether `value` is only the last good one, because its source is out of reach or was refused. */
  readonly stale: boolean;
  /** Each later value. */
  readonly changes: Observable<T>;
}
