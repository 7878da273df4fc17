import { TimeSlice } from 'nest-cloud-kubernetes/core/internal';
import { type InstanceInfo, keyOf } from 'nest-cloud-kubernetes/eureka/internal';
import { heapBudget, weightOf } from './heap-budget.js';
import { InstanceList } from './instance-list.js';

interface Entry {
  readonly info: InstanceInfo;
  readonly at: number;
  /** Only a removed record weighs: the registry holds the others anyway. */
  readonly bytes: number;
}

/** The instances that changed lately, each in its latest state. */
export class Delta {
  readonly list = new InstanceList();
  /** Oldest first. */
  readonly #changes = new Map<string, Entry>();
  readonly #maxBytes = heapBudget().delta;
  #bytes = 0;

  constructor(
    private readonly retentionMs: number,
    private readonly maxSize: number,
  ) {}

  add(info: InstanceInfo): void {
    const key = keyOf(info.app, info.id);
    const bytes = info.actionType === 'DELETED' ? weightOf(info) : 0;
    this.#bytes += bytes - (this.#changes.get(key)?.bytes ?? 0);
    this.#changes.delete(key);
    this.#changes.set(key, { info, at: performance.now(), bytes });
    this.list.put(info);
    if (this.#bytes <= this.#maxBytes) return;
    // Not left to `prune`: in the seconds until then, a client that registers and cancels in a loop could fill the heap.
    for (const [oldest, entry] of this.#changes) {
      if (this.#bytes <= this.#maxBytes * 0.9) return;
      this.#drop(oldest, entry);
    }
  }

  /** Changes dropped early for lack of room make clients' hashes differ, and they fetch everything. */
  async prune(): Promise<void> {
    const slice = new TimeSlice();
    const oldestKept = performance.now() - this.retentionMs;
    for (const [key, entry] of this.#changes) {
      if (entry.at >= oldestKept && this.#changes.size <= this.maxSize) return;
      this.#drop(key, entry);
      if (slice.isSpent) await slice.next();
    }
  }

  #drop(key: string, { info, bytes }: Entry): void {
    this.#changes.delete(key);
    this.#bytes -= bytes;
    this.list.remove(info.app, info.id);
  }
}
