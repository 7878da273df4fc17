import { type InstanceInfo, type InstanceStatus, vipsOf } from 'nest-cloud-kubernetes/eureka/internal';
import { Subject } from 'rxjs';
import type { Delta } from './delta.js';
import { InstanceList } from './instance-list.js';

export type Cause = 'registered' | 'status changed' | 'cancelled' | 'evicted' | 'bridged' | 'left Kubernetes';

export interface Change {
  readonly at: number;
  readonly cause: Cause;
  readonly app: string;
  readonly id: string;
  readonly status: InstanceStatus;
}

const MAX_RECENT_CHANGES = 50;

type Index = Map<string, InstanceList>;

/** What readers see: every instance, registered or bridged, in each list that can be asked for. */
export class Catalog {
  readonly all = new InstanceList();
  readonly byApp: Index = new Map();
  readonly byVip: Index = new Map();
  readonly bySecureVip: Index = new Map();
  readonly changes = new Subject<Change>();
  /** Oldest first. */
  readonly recent: Change[] = [];

  constructor(readonly delta: Delta) {}

  publish(info: InstanceInfo, cause: Cause): void {
    this.load(info);
    this.#announce(info, cause);
  }

  /** Lists an instance that clients know already, so it stays out of the delta. */
  load(info: InstanceInfo): void {
    const before = this.all.get(info.app, info.id);
    if (before) this.#unindex(before);
    this.all.put(info);
    for (const [index, name] of this.#placesOf(info)) {
      const list = index.get(name) ?? new InstanceList();
      index.set(name, list);
      list.put(info);
    }
  }

  withdraw(app: string, id: string, cause: Cause): void {
    const info = this.all.get(app, id);
    if (!info) return;
    this.all.remove(app, id);
    this.#unindex(info);
    const now = Date.now();
    const lease = { ...info.lease, evictionTimestamp: now };
    this.#announce({ ...info, lease, lastUpdatedTimestamp: now, actionType: 'DELETED' }, cause);
  }

  /** An id is only unique within its application: this gives the first. */
  findById(id: string): InstanceInfo | undefined {
    for (const [app, list] of this.byApp) {
      const info = list.get(app, id);
      if (info) return info;
    }
    return undefined;
  }

  #announce(info: InstanceInfo, cause: Cause): void {
    this.delta.add(info);
    const change = { at: Date.now(), cause, app: info.app, id: info.id, status: info.status };
    if (this.recent.push(change) > MAX_RECENT_CHANGES) this.recent.shift();
    this.changes.next(change);
  }

  #unindex(info: InstanceInfo): void {
    for (const [index, name] of this.#placesOf(info)) {
      const list = index.get(name);
      list?.remove(info.app, info.id);
      if (list?.size === 0) index.delete(name);
    }
  }

  #placesOf({ app, vipAddress, secureVipAddress }: InstanceInfo): [Index, string][] {
    return [
      [this.byApp, app],
      ...vipsOf(vipAddress).map((vip): [Index, string] => [this.byVip, vip]),
      ...vipsOf(secureVipAddress).map((vip): [Index, string] => [this.bySecureVip, vip]),
    ];
  }
}
