const MAX_MESSAGES = 200;

/** Writes a message when it begins to hold, and not again at each reload. */
export class StandingMessages {
  #written = new Set<string>();

  constructor(private readonly write: (message: string) => void) {}

  add(message: string): void {
    if (this.#written.has(message) || this.#written.size >= MAX_MESSAGES) return;
    this.#written.add(message);
    this.write(message);
  }

  /** Those that are left out no longer hold, and are written again should they come back. */
  replace(messages: readonly string[]): void {
    this.#written = new Set(messages.filter((message) => this.#written.has(message)));
    for (const message of messages) this.add(message);
  }
}
