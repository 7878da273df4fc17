import { existsSync, writeFileSync } from 'node:fs';
import { messageOf, NestCloudError } from 'nest-cloud-kubernetes/core/internal';

// The kubelet keeps only the last 4096 bytes, and the cause comes first.
const MAX_BYTES = 4000;

interface Redactor {
  redact(text: string): string;
}

/** Leaves the reason for a failed boot where `kubectl describe pod` shows it. */
export class TerminationMessage {
  readonly #path = process.env.TERMINATION_MESSAGE_PATH || '/dev/termination-log';
  // A hook that throws, or a port in use, ends the process through `bootstrap()`'s rejection.
  readonly #onCrash = (error: unknown): void => this.write(error);
  #redactor: Redactor | undefined;
  #isOver: () => boolean = () => false;
  #isOpen: boolean;

  constructor() {
    // Only the kubelet makes this file.
    this.#isOpen = existsSync(this.#path);
    if (this.#isOpen) process.on('uncaughtExceptionMonitor', this.#onCrash);
  }

  redactingBy<T extends Redactor>(redactor: T): T {
    this.#redactor = redactor;
    return redactor;
  }

  until(hasBooted: () => boolean): void {
    this.#isOver = hasBooted;
  }

  /** The first failure counts: those after it are of whatever depended on it. */
  write(error: unknown): void {
    const isWanted = this.#isOpen && !this.#isOver();
    this.close();
    if (!isWanted) return;
    try {
      // Our own messages hold no Secret. Another's is left out until there is something to mask it with.
      const reason = error instanceof NestCloudError ? error.message : this.#redactor?.redact(messageOf(error));
      writeFileSync(this.#path, Buffer.from(`The boot failed. ${reason ?? 'See the log.'}`).subarray(0, MAX_BYTES));
    } catch {
      // The log has the reason too.
    }
  }

  close(): void {
    this.#isOpen = false;
    process.off('uncaughtExceptionMonitor', this.#onCrash);
  }
}
