import { TimeSlice } from '../time-slice.js';
import { type InstanceInfo, keyOf, vipsOf } from '../wire/instance-info.js';
import type { Applications } from '../wire/read-applications.js';
import { StatusCounts } from '../wire/status-counts.js';

type Index = Map<string, Set<InstanceInfo>>;

/** The client's copy of a registry. */
export class RegistryCopy {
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
    for (const [key, info] of changes) expected.move(this.#instances.get(key)?.status, info?.status);
    if (expected.hashCode !== hashCode) return false;
    for (const [key, info] of changes) this.#set(key, info);
    return true;
  }

  #set(key: string, info: InstanceInfo | undefined): void {
    const before = this.#instances.get(key);
    this.#counts.move(before?.status, info?.status);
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
