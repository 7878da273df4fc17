export interface Deadline {
  /** When `onDue` is called, by `performance.now()`. Set it through `DeadlineQueue.set`. */
  dueAt: number;
  /** Its place among the entries, or -1. */
  slot: number;
  /** Must set a later time, or remove the entry. */
  onDue(now: number): void;
}

/** Bounds the time spent on sweeps when many calls expire one after another. */
const MIN_GAP_MS = 5;
const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * One timer for all calls. Nearly every call ends long before its limits, so a call only notes its time here, and the
 * list is searched when the earliest time that was ever noted has come: about once a second.
 */
export class DeadlineQueue<T extends Deadline> {
  readonly entries: T[] = [];
  #timer: NodeJS.Timeout | undefined;
  #armedFor = Infinity;

  add(entry: T): void {
    entry.slot = this.entries.push(entry) - 1;
  }

  set(entry: T, dueAt: number): void {
    entry.dueAt = dueAt;
    if (dueAt < this.#armedFor) this.#arm(dueAt);
  }

  remove(entry: T): void {
    if (entry.slot < 0) return;
    const last = this.entries.pop()!;
    if (last !== entry) {
      this.entries[entry.slot] = last;
      last.slot = entry.slot;
    }
    entry.slot = -1;
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#armedFor = -Infinity;
  }

  #arm(at: number): void {
    clearTimeout(this.#timer);
    this.#armedFor = at;
    const delayMs = Math.min(Math.max(Math.ceil(at - performance.now()), MIN_GAP_MS), MAX_TIMER_MS);
    // After a blocked event loop, answers that have long arrived are read before any call is found late.
    this.#timer = setTimeout(() => setImmediate(() => this.#sweep()), delayMs).unref();
  }

  #sweep(): void {
    if (this.#armedFor === -Infinity) return;
    const now = performance.now();
    for (const entry of this.entries.filter(({ dueAt }) => dueAt <= now)) {
      if (entry.slot >= 0) entry.onDue(now);
    }
    this.#armedFor = Infinity;
    const next = this.entries.reduce((earliest, { dueAt }) => Math.min(earliest, dueAt), Infinity);
    if (next < Infinity) this.#arm(next);
  }
}
