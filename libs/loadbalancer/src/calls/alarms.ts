export interface Sleeper {
  /** When to be woken, by `performance.now()`. Set it through `Alarms.set`. */
  dueAt: number;
  /** Its place among the sleepers, or -1. */
  slot: number;
  /** Must set a later time, or remove the sleeper. */
  onDue(now: number): void;
}

/** Bounds the time spent on sweeps when many calls expire one after another. */
const MIN_GAP_MS = 5;
const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * One timer for all calls. Nearly every call ends long before its limits, so a call only notes its time here, and the
 * list is searched when the earliest time that was ever noted has come: about once a second.
 */
export class Alarms<T extends Sleeper> {
  readonly sleepers: T[] = [];
  #timer: NodeJS.Timeout | undefined;
  #ringsAt = Infinity;

  add(sleeper: T): void {
    sleeper.slot = this.sleepers.push(sleeper) - 1;
  }

  set(sleeper: T, dueAt: number): void {
    sleeper.dueAt = dueAt;
    if (dueAt < this.#ringsAt) this.#arm(dueAt);
  }

  remove(sleeper: T): void {
    if (sleeper.slot < 0) return;
    const last = this.sleepers.pop()!;
    if (last !== sleeper) {
      this.sleepers[sleeper.slot] = last;
      last.slot = sleeper.slot;
    }
    sleeper.slot = -1;
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#ringsAt = -Infinity;
  }

  #arm(at: number): void {
    clearTimeout(this.#timer);
    this.#ringsAt = at;
    const delayMs = Math.min(Math.max(Math.ceil(at - performance.now()), MIN_GAP_MS), MAX_TIMER_MS);
    // After a blocked event loop, answers that have long arrived are read before any call is found late.
    this.#timer = setTimeout(() => setImmediate(() => this.#sweep()), delayMs).unref();
  }

  #sweep(): void {
    if (this.#ringsAt === -Infinity) return;
    const now = performance.now();
    for (const sleeper of this.sleepers.filter(({ dueAt }) => dueAt <= now)) {
      if (sleeper.slot >= 0) sleeper.onDue(now);
    }
    this.#ringsAt = Infinity;
    const next = this.sleepers.reduce((earliest, { dueAt }) => Math.min(earliest, dueAt), Infinity);
    if (next < Infinity) this.#arm(next);
  }
}
