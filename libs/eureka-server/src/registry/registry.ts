import { NestCloudError } from 'nest-cloud-kubernetes/core';
import { type InstanceInfo, type InstanceStatus, keyOf } from 'nest-cloud-kubernetes/eureka/internal';
import type { ServerSettings } from '../settings.js';
import { Cancellations } from './cancellations.js';
import type { Catalog } from './catalog.js';
import { heapBudget, weightOf } from './heap-budget.js';
import { Lease } from './lease.js';
import { checkSize } from './limits.js';

/** The leases of registered instances, and the rules by which their records change. */
export class Registry {
  readonly leases = new Map<string, Lease>();
  readonly #cancellations: Cancellations;
  readonly #maxBytes = heapBudget().registry;
  #bytes = 0;

  constructor(
    readonly catalog: Catalog,
    private readonly limits: ServerSettings['limits'],
  ) {
    this.#cancellations = new Cancellations(limits.instances);
  }

  leaseOf(app: string, id: string): Lease | undefined {
    return this.leases.get(keyOf(app, id));
  }

  /** How long each overdue lease has gone without a heartbeat, by its key. Lists do not show heartbeats. */
  silences(): Record<string, number> {
    const now = performance.now();
    const overdue = [...this.leases].filter(([, { overdueAt }]) => overdueAt <= now);
    return Object.fromEntries(overdue.map(([key, { renewedAt }]) => [key, Math.round(now - renewedAt)]));
  }

  /** Starts a new lease. With `isNews` false it stays out of the delta. Throws past a limit. */
  register(incoming: InstanceInfo, isNews = true): void {
    checkSize(incoming, this.limits.metadata);
    const former = this.leaseOf(incoming.app, incoming.id);
    const stored = former?.info;
    if (!stored && this.leases.size >= this.limits.instances) {
      const message = `The registry is full, at ${this.limits.instances} instances (eureka.server.limits.instances)`;
      throw new NestCloudError('EUREKA_REGISTRY_FULL', message);
    }
    const newest = stored && stored.lastDirtyTimestamp > incoming.lastDirtyTimestamp ? stored : incoming;
    const info = asRegistered(newest, stored);
    const lease = new Lease(info, weightOf(info));
    const bytes = this.#bytes + lease.bytes - (former?.bytes ?? 0);
    if (bytes > this.#maxBytes) {
      const message = `The registry is full: its ${this.leases.size} instances fill its heap. Raise --max-old-space-size`;
      throw new NestCloudError('EUREKA_REGISTRY_FULL', message);
    }
    this.#bytes = bytes;
    this.leases.set(keyOf(info.app, info.id), lease);
    this.#cancellations.forget(info.app, info.id);
    if (isNews) this.catalog.publish(info, 'registered');
    else this.catalog.load(info);
  }

  /** Registers a peer's record, unless the instance has been cancelled since. */
  adopt(copy: InstanceInfo, isNews = true): void {
    if (!this.#cancellations.covers(copy)) this.register(copy, isNews);
  }

  /** Ends the registrations up to `dirtyTimestamp`: the one here, and any that a peer has yet to send. */
  cancel(app: string, id: string, dirtyTimestamp: number): void {
    const lease = this.leaseOf(app, id);
    // A cancel that waited out a partition must not remove a later registration.
    if (lease && lease.info.lastDirtyTimestamp > dirtyTimestamp) return;
    this.#cancellations.add(app, id, dirtyTimestamp);
    if (lease) this.remove(lease, 'cancelled');
  }

  remove({ info, bytes }: Lease, cause: 'cancelled' | 'evicted'): void {
    this.#bytes -= bytes;
    this.leases.delete(keyOf(info.app, info.id));
    this.catalog.withdraw(info.app, info.id, cause);
  }

  /** An `override` of `UNKNOWN` removes it. */
  setStatus(lease: Lease, status: InstanceStatus, override: InstanceStatus, dirtyTimestamp = 0): void {
    const info = lease.current;
    const now = Date.now();
    lease.info = {
      ...info,
      status,
      overriddenStatus: override,
      lease: { ...info.lease, serviceUpTimestamp: info.lease.serviceUpTimestamp || (status === 'UP' ? now : 0) },
      lastUpdatedTimestamp: now,
      lastDirtyTimestamp: Math.max(info.lastDirtyTimestamp, dirtyTimestamp),
      actionType: 'MODIFIED',
    };
    this.catalog.publish(lease.info, 'status changed');
  }
}

function asRegistered(info: InstanceInfo, stored: InstanceInfo | undefined): InstanceInfo {
  const now = Date.now();
  const override = stored && stored.overriddenStatus !== 'UNKNOWN' ? stored.overriddenStatus : info.overriddenStatus;
  // No override can send traffic to an instance that says that it cannot take any.
  const isServing = info.status === 'UP' || info.status === 'OUT_OF_SERVICE';
  const status = isServing && override !== 'UNKNOWN' ? override : info.status;
  const lease = {
    ...info.lease,
    registrationTimestamp: now,
    lastRenewalTimestamp: now,
    evictionTimestamp: 0,
    serviceUpTimestamp: stored?.lease.serviceUpTimestamp || (status === 'UP' ? now : 0),
  };
  return { ...info, status, overriddenStatus: override, lease, lastUpdatedTimestamp: now, actionType: 'ADDED' };
}
