import type { InstanceInfo } from 'nest-cloud-kubernetes/eureka/internal';

/** A registered instance, and when it was last heard from. Times are on the monotonic clock. */
export class Lease {
  renewedAt = performance.now();
  /** How many of a peer's heartbeats in a row have named another override than this node's. */
  disputes = 0;

  constructor(
    public info: InstanceInfo,
    readonly bytes: number,
  ) {}

  get durationMs(): number {
    return this.info.lease.durationInSecs * 1000;
  }

  get expiresAt(): number {
    return this.renewedAt + this.durationMs;
  }

  /**
   * When a heartbeat has clearly been missed: half an interval late, or halfway to the expiry if that is sooner. With
   * heartbeats every 10 s and leases of 15 s, a partition would otherwise evict each lease as it became overdue.
   */
  get overdueAt(): number {
    const intervalMs = this.info.lease.renewalIntervalInSecs * 1000;
    return this.renewedAt + Math.min(intervalMs * 1.5, (intervalMs + this.durationMs) / 2, this.durationMs);
  }

  /** The record with the time of the latest heartbeat, which the listed one does not follow. */
  get current(): InstanceInfo {
    const lastRenewalTimestamp = Math.round(Date.now() - (performance.now() - this.renewedAt));
    return { ...this.info, lease: { ...this.info.lease, lastRenewalTimestamp } };
  }
}
