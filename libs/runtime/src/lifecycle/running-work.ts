import { setImmediate as nextTurn } from 'node:timers/promises';
import { isPromise } from 'node:util/types';
import { defer, finalize, isObservable } from 'rxjs';

const MAX_NAMES_SHOWN = 12;

/** Counts what has started and not ended, by name, so that a shutdown can wait for it and say what it waits for. */
export class RunningWork {
  readonly #counts = new Map<string, number>();
  readonly #waiters: (() => void)[] = [];

  /** Call the result once, when the work has ended. */
  begin(name: string): () => void {
    this.#counts.set(name, (this.#counts.get(name) ?? 0) + 1);
    return () => {
      const left = this.#counts.get(name)! - 1;
      if (left > 0) return void this.#counts.set(name, left);
      this.#counts.delete(name);
      if (this.#counts.size === 0) while (this.#waiters.length > 0) this.#waiters.pop()!();
    };
  }

  /**
   * Counts what a handler has returned: a promise until it settles, and an Observable while it has a subscriber. Use the
   * result in its place. Other thenables are left alone, because `then` runs a Mongoose or Knex query once more.
   */
  follow<T>(name: string, result: T): T {
    if (isObservable(result)) return defer(() => result.pipe(finalize(this.begin(name)))) as T;
    if (!isPromise(result)) return result;
    const end = this.begin(name);
    return result.then(
      (value) => {
        end();
        return this.follow(name, value);
      },
      (error: unknown) => {
        end();
        throw error;
      },
    ) as T;
  }

  /** Counts a promise that is handled elsewhere, or whose failure does not matter. */
  watch(name: string, work: Promise<unknown>): void {
    const end = this.begin(name);
    work.then(end, end);
  }

  /**
   * Resolves when nothing runs. One piece of work often leads to the next a moment after it has ended (a guard to its
   * handler, a handler to its reply, or to a listener with `async: true`), so it looks again after a turn of the loop.
   */
  async idle(): Promise<void> {
    do {
      if (this.#counts.size > 0) await new Promise<void>((resolve) => this.#waiters.push(resolve));
      await nextTurn();
      await nextTurn();
    } while (this.#counts.size > 0);
  }

  /** Such as `Orders.create (2), WebSocket`. */
  describe(): string {
    const names = Array.from(this.#counts, ([name, count]) => (count > 1 ? `${name} (${count})` : name));
    const more = names.splice(MAX_NAMES_SHOWN).length;
    return names.join(', ') + (more > 0 ? ` and ${more} more` : '');
  }
}
