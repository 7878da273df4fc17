import type { Log } from 'nest-cloud-kubernetes/core/internal';
import { TimeSlice } from 'nest-cloud-kubernetes/eureka/internal';
import type { ServerSettings } from '../settings.js';
import type { Lease } from './lease.js';
import type { Registry } from './registry.js';

// In a small fleet one crash is a large share, so this many never count as a mass loss.
const MIN_TOLERATED_LOSS = 2;
// A sweep that is later than this means that the process stood still, and could take no heartbeats.
const PAUSE_MS = 1000;

/** Ends expired leases, unless so many are overdue at once that the network is the likelier cause. */
export class Evictor {
  isPreserving = false;
  overdue = 0;
  evictions = 0;
  #sweptAt: number | undefined;

  constructor(
    private readonly registry: Registry,
    private readonly settings: ServerSettings,
    private readonly log: Log,
  ) {}

  /** The most overdue leases with which eviction goes on. */
  get toleratedLoss(): number {
    const { size } = this.registry.leases;
    return Math.max(MIN_TOLERATED_LOSS, size - Math.ceil(size * this.settings.renewalPercentThreshold));
  }

  async sweep(): Promise<void> {
    const overdue = this.#overdueLeases();
    this.#judge(overdue.length);
    const graceMs = this.isPreserving ? this.settings.renewalThresholdUpdateIntervalMs : 0;
    const expiredBefore = performance.now() - graceMs;
    const slice = new TimeSlice();
    for (const lease of overdue) {
      // It may have been renewed or replaced during an earlier slice.
      if (lease.expiresAt > expiredBefore || this.registry.leaseOf(lease.info.app, lease.info.id) !== lease) continue;
      this.registry.remove(lease, 'evicted');
      this.evictions++;
      if (slice.isSpent) await slice.next();
    }
    this.#sweptAt = performance.now();
  }

  #overdueLeases(): Lease[] {
    const now = performance.now();
    const lateMs = now - (this.#sweptAt ?? now) - this.settings.evictionIntervalTimerInMs;
    const overdue: Lease[] = [];
    for (const lease of this.registry.leases.values()) {
      if (lateMs > PAUSE_MS) lease.renewedAt = Math.min(now, lease.renewedAt + lateMs);
      if (lease.overdueAt <= now) overdue.push(lease);
    }
    return overdue;
  }

  #judge(overdue: number): void {
    const preserves = this.settings.enableSelfPreservation && overdue > this.toleratedLoss;
    const share = `${overdue} of ${this.registry.leases.size} leases are overdue`;
    if (preserves && !this.isPreserving) this.log.warn(`Self-preservation is on, and eviction waits: ${share}.`);
    if (!preserves && this.isPreserving) this.log.log(`Self-preservation is over: ${share}.`);
    this.isPreserving = preserves;
    this.overdue = overdue;
  }
}
