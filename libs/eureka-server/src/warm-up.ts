// Below the 8 s for which a Java client waits.
const MAX_WAIT_MS = 5000;

/** The time after the boot in which the registry is incomplete. A list served then would empty clients' caches. */
export class WarmUp {
  isOver = false;
  readonly #waiting = new Set<() => void>();

  end(): void {
    this.isOver = true;
    for (const release of this.#waiting) release();
  }

  waitBriefly(): Promise<void> {
    return new Promise((resolve) => {
      const release = (): void => {
        clearTimeout(timer);
        this.#waiting.delete(release);
        resolve();
      };
      const timer = setTimeout(release, MAX_WAIT_MS).unref();
      this.#waiting.add(release);
    });
  }
}
