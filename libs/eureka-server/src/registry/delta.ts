import { type InstanceInfo, keyOf, TimeSlice } from 'nest-cloud-kubernetes/eureka/internal';
import { InstanceList } from './instance-list.js';

/** The instances that changed lately, each in its latest state. */
export class Delta {
  readonly list = new InstanceList();
  /** Oldest first. */
  readonly #changes = new Map<string, { readonly info: InstanceInfo; readonly at: number }>();

  constructor(
    private readonly retentionMs: number,
    private readonly maxSize: number,
  ) {}

  add(info: InstanceInfo): void {
    const key = keyOf(info.app, info.id);
    this.#changes.delete(key);
    this.#changes.set(key, { info, at: performance.now() });
    this.list.put(info);
  }

  /** Changes dropped early for lack of room make clients' hashes differ, and they fetch everything. */
  async prune(): Promise<void> {
    const slice = new TimeSlice();
    const oldestKept = performance.now() - this.retentionMs;
    for (const [key, { info, at }] of this.#changes) {
      if (at >= oldestKept && this.#changes.size <= this.maxSize) return;
      this.#changes.delete(key);
      this.list.remove(info.app, info.id);
      if (slice.isSpent) await slice.next();
    }
  }
}
