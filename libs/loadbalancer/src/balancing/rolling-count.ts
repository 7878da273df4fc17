export const WINDOW_SECONDS = 10;

/** How often something happened in the last ten seconds, to the second. */
export class RollingCount {
  readonly #slots = new Uint32Array(WINDOW_SECONDS);
  #second = 0;
  #total = 0;

  add(now: number): void {
    this.#advance(now);
    this.#slots[this.#second % WINDOW_SECONDS]!++;
    this.#total++;
  }

  total(now: number): number {
    this.#advance(now);
    return this.#total;
  }

  clear(): void {
    this.#slots.fill(0);
    this.#total = 0;
  }

  #advance(now: number): void {
    const second = Math.floor(now / 1000);
    if (second <= this.#second) return;
    for (let passed = Math.max(this.#second + 1, second - WINDOW_SECONDS + 1); passed <= second; passed++) {
      this.#total -= this.#slots[passed % WINDOW_SECONDS]!;
      this.#slots[passed % WINDOW_SECONDS] = 0;
    }
    this.#second = second;
  }
}
