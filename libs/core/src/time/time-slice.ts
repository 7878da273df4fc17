import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 3;

/** Lets a long loop share the thread: `if (slice.isSpent) await slice.next()`. */
export class TimeSlice {
  #endsAt = performance.now() + SLICE_MS;

  get isSpent(): boolean {
    return performance.now() > this.#endsAt;
  }

  async next(): Promise<void> {
    await nextTurn();
    this.#endsAt = performance.now() + SLICE_MS;
  }
}
