import { TimeSlice } from 'nest-cloud-kubernetes/core/internal';
import { type InstanceInfo, type InstanceStatus, keyOf, vipsOf } from '../wire/instance-info.js';
import type { Applications } from '../wire/read-applications.js';
import { StatusCounts } from '../wire/status-counts.js';

type Index = Map<string, Set<InstanceInfo>>;

/** The client's copy of a registry. */
export class RegistryCopy {
  /** Found like the others, but not listed by the server, and so not in the hash. */
  readonly presumed = new Map<string, { readonly info: InstanceInfo; readonly until: number }>();
  readonly #instances = new Map<string, InstanceInfo>();
  readonly #byApp: Index = new Map();
  readonly #byVip: Index = new Map();
  readonly #counts = new StatusCounts();

  static async of(instances: readonly InstanceInfo[]): Promise<RegistryCopy> {
    const copy = new RegistryCopy();
    const slice = new TimeSlice();
    for (const info of instances) {
      if (slice.isSpent) await slice.next();
      copy.#set(keyOf(info.app, info.id), info);
    }
    return copy;
  }

  get size(): number {
    return this.#instances.size;
  }

  /** In lower case. */
  get applications(): string[] {
    return [...this.#byApp.keys()];
  }

  /** By VIP as in Spring, else by the application's name, in any letter case. */
  named(name: string): ReadonlySet<InstanceInfo> | undefined {
    const lower = name.toLowerCase();
    return this.#byVip.get(lower) ?? this.#byApp.get(lower);
  }

  /** Applies a delta, unless the result would not have the server's hash: then nothing changes. */
  apply({ instances, hashCode }: Applications): boolean {
    const changes = new Map<string, InstanceInfo | undefined>();
    for (const info of instances)
      changes.set(keyOf(info.app, info.id), info.actionType === 'DELETED' ? undefined : info);
    const expected = new StatusCounts(this.#counts);
    for (const [key, info] of changes) expected.move(this.#listedStatus(key), info?.status);
    if (expected.hashCode !== hashCode) return false;
    for (const [key, info] of changes) this.#set(key, info);
    return true;
  }

  /** What the server listed in an earlier copy: the instances that this one lacks, and how many it has unchanged. */
  async comparedWith(earlier: RegistryCopy): Promise<{ missing: InstanceInfo[]; unchanged: number }> {
    const slice = new TimeSlice();
    const missing: InstanceInfo[] = [];
    let unchanged = 0;
    for (const [key, info] of earlier.#instances) {
      if (slice.isSpent) await slice.next();
      if (earlier.presumed.has(key)) continue;
      const now = this.#instances.get(key);
      if (!now) missing.push(info);
      else if (now.lastDirtyTimestamp === info.lastDirtyTimestamp) unchanged++;
    }
    return { missing, unchanged };
  }

  /** Holds an instance that the server does not list, until it says something of it or the time is up. */
  presume(info: InstanceInfo, until: number): void {
    const key = keyOf(info.app, info.id);
    if (this.#instances.has(key)) return;
    this.presumed.set(key, { info, until });
    this.#index(key, info);
  }

  dropOverdue(): void {
    const now = performance.now();
    for (const [key, { until }] of this.presumed) if (until <= now) this.#set(key, undefined);
  }

  #listedStatus(key: string): InstanceStatus | undefined {
    return this.presumed.has(key) ? undefined : this.#instances.get(key)?.status;
  }

  #set(key: string, info: InstanceInfo | undefined): void {
    this.#counts.move(this.#listedStatus(key), info?.status);
    this.presumed.delete(key);
    this.#index(key, info);
  }

  #index(key: string, info: InstanceInfo | undefined): void {
    const before = this.#instances.get(key);
    if (before) for (const [index, name] of this.#placesOf(before)) remove(index, name, before);
    if (!info) return void this.#instances.delete(key);
    this.#instances.set(key, info);
    for (const [index, name] of this.#placesOf(info)) index.set(name, (index.get(name) ?? new Set()).add(info));
  }

  #placesOf(info: InstanceInfo): [Index, string][] {
    const vips = [...vipsOf(info.vipAddress), ...(info.securePortEnabled ? vipsOf(info.secureVipAddress) : [])];
    return [
      [this.#byApp, info.app.toLowerCase()],
      ...vips.map((vip): [Index, string] => [this.#byVip, vip.toLowerCase()]),
    ];
  }
}

function remove(index: Index, name: string, info: InstanceInfo): void {
  const members = index.get(name);
  if (members?.delete(info) && members.size === 0) index.delete(name);
}
