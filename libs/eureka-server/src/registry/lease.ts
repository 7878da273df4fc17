import type { InstanceInfo } from 'nest-cloud-kubernetes/eureka/internal';

/** A registered instance, and when it was last heard from. Times are on the monotonic clock. */
export class Lease {
  renewedAt = performance.now();
  /** How many of a peer's heartbeats in a row have named another override than this node's. */
  disputes = 0;

  constructor(public info: InstanceInfo) {}

  get expiresAt(): number {
    return this.renewedAt + this.info.lease.durationInSecs * 1000;
  }

  /** When a heartbeat has clearly been missed. */
  get overdueAt(): number {
    return Math.min(this.expiresAt, this.renewedAt + this.info.lease.renewalIntervalInSecs * 1500);
  }

  /** The record with the time of the latest heartbeat, which the listed one does not follow. */
  get current(): InstanceInfo {
    const lastRenewalTimestamp = Math.round(Date.now() - (performance.now() - this.renewedAt));
    return { ...this.info, lease: { ...this.info.lease, lastRenewalTimestamp } };
  }
}
