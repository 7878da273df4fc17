import { type InstanceInfo, keyOf } from 'nest-cloud-kubernetes/eureka/internal';

// A default lease: a peer sends nothing of an instance whose lease has ended.
const MEMORY_MS = 90_000;

interface Cancellation {
  readonly dirtyTimestamp: number;
  /** Milliseconds since the epoch, to compare with a peer's clock. */
  readonly at: number;
  readonly forgetAt: number;
}

/** The latest cancels, so that a peer's copy which one of them has overtaken does not revive the instance. */
export class Cancellations {
  /** Oldest first. */
  readonly #recent = new Map<string, Cancellation>();

  constructor(private readonly capacity: number) {}

  add(app: string, id: string, dirtyTimestamp: number): void {
    const key = keyOf(app, id);
    const now = performance.now();
    this.#recent.delete(key);
    this.#recent.set(key, { dirtyTimestamp, at: Date.now(), forgetAt: now + MEMORY_MS });
    for (const [oldest, { forgetAt }] of this.#recent) {
      if (forgetAt > now && this.#recent.size <= this.capacity) return;
      this.#recent.delete(oldest);
    }
  }

  forget(app: string, id: string): void {
    this.#recent.delete(keyOf(app, id));
  }

  /** Some clients register again under their old stamp, so the time of the registration counts too. */
  covers({ app, id, lastDirtyTimestamp, lease }: InstanceInfo): boolean {
    const cancel = this.#recent.get(keyOf(app, id));
    if (!cancel || cancel.forgetAt <= performance.now()) return false;
    return lastDirtyTimestamp <= cancel.dirtyTimestamp && lease.registrationTimestamp <= cancel.at;
  }
}
