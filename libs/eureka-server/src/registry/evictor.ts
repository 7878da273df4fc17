import { type Log, TimeSlice } from 'nest-cloud-kubernetes/core/internal';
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
  #awakeAt: number | undefined;
  /** When self-preservation was last on. */
  #preservedAt = -Infinity;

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
    this.#excusePause(this.settings.evictionIntervalTimerInMs);
    const now = performance.now();
    const overdue: Lease[] = [];
    for (const lease of this.registry.leases.values()) if (lease.overdueAt <= now) overdue.push(lease);
    this.#judge(overdue.length);
    if (this.isPreserving) this.#preservedAt = now;
    const slice = new TimeSlice();
    for (const lease of overdue) {
      // It may have been renewed or replaced during an earlier slice.
      if (this.#evictsAt(lease) > now || this.registry.leaseOf(lease.info.app, lease.info.id) !== lease) continue;
      this.registry.remove(lease, 'evicted');
      this.evictions++;
      if (!slice.isSpent) continue;
      await slice.next();
      this.#excusePause(0);
    }
    this.#excusePause(0);
  }

  /**
   * Self-preservation ends when 85 of 100 instances are back, while the heartbeats of the other 15 are still to come.
   * So each gets a whole lease from then on, within the limit for keeping an expired one.
   */
  #evictsAt({ expiresAt, durationMs }: Lease): number {
    const limit = expiresAt + this.settings.renewalThresholdUpdateIntervalMs;
    return Math.min(limit, Math.max(expiresAt, this.#preservedAt + durationMs));
  }

  /** If far more than `expectedMs` has passed since the last call, the excess is added to every lease. */
  #excusePause(expectedMs: number): void {
    const now = performance.now();
    const lateMs = now - (this.#awakeAt ?? now) - expectedMs;
    this.#awakeAt = now;
    if (lateMs <= PAUSE_MS) return;
    this.#preservedAt += lateMs;
    for (const lease of this.registry.leases.values()) lease.renewedAt = Math.min(now, lease.renewedAt + lateMs);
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
