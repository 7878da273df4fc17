import type { ApiObject } from 'nest-cloud-kubernetes/kubernetes/internal';

export interface LeaseSpec {
  readonly holderIdentity?: string;
  readonly leaseDurationSeconds?: number;
  readonly acquireTime?: string;
  readonly renewTime?: string;
  readonly leaseTransitions?: number;
}

/** A Lease as JSON. One without `metadata` is yet to be created. */
export interface Lease extends ApiObject {
  readonly spec?: LeaseSpec;
}

export function holderOf(lease: Lease | undefined): string | undefined {
  return lease?.spec?.holderIdentity || undefined;
}

/** The fencing number of the term that the Lease records: 1 for its first holder, and 0 when there is no Lease. */
export function fenceOf(lease: Lease | undefined): number {
  return lease ? (lease.spec?.leaseTransitions ?? 0) + 1 : 0;
}

/** The API server refuses a time that has not exactly six fractional digits. */
export function microTime(date: Date): string {
  return date.toISOString().replace('Z', '000Z');
}

/** The Lease as client-go leaves it on release. */
export function released(lease: Lease, date: Date): Lease {
  const time = microTime(date);
  const spec = { ...lease.spec, holderIdentity: '', leaseDurationSeconds: 1, acquireTime: time, renewTime: time };
  return { ...lease, spec };
}
