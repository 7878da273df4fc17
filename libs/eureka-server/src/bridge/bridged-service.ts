import { isDeepStrictEqual } from 'node:util';
import type { ServiceInstance } from 'nest-cloud-kubernetes/core';
import type { InstanceInfo } from 'nest-cloud-kubernetes/eureka/internal';
import type { Registry } from '../registry/registry.js';
import { bridgedRecord } from './bridged-record.js';

/** Keeps one application's bridged records equal to one Service's pods. They have no leases. */
export class BridgedService {
  readonly #app: string;
  #records = new Map<ServiceInstance, InstanceInfo>();
  #ids = new Set<string>();

  constructor(
    private readonly name: string,
    private readonly registry: Registry,
    private readonly maxMetadataBytes: number,
  ) {
    this.#app = name.toUpperCase();
  }

  update(instances: readonly ServiceInstance[]): void {
    const recordOf = (instance: ServiceInstance): InstanceInfo =>
      this.#records.get(instance) ?? bridgedRecord(this.name, instance, this.maxMetadataBytes);
    this.#records = new Map(instances.map((instance) => [instance, recordOf(instance)]));
    this.reconcile();
  }

  /** A pod that has registered itself is listed once, as it registered, so that its own status and overrides hold. */
  reconcile(): void {
    const { catalog } = this.registry;
    const taken = new Set(this.#registered().map(addressOf));
    const wanted = [...this.#records.values()].filter(
      (info) => !taken.has(addressOf(info)) && !this.#isLeased(info.id),
    );
    const ids = new Set(wanted.map(({ id }) => id));
    for (const id of this.#ids)
      if (!ids.has(id) && !this.#isLeased(id)) catalog.withdraw(this.#app, id, 'left Kubernetes');
    this.#ids = ids;
    for (const info of wanted) {
      const listed = catalog.all.get(info.app, info.id);
      if (listed !== info && !(listed && saysTheSame(listed, info))) catalog.publish(info, 'bridged');
    }
  }

  #registered(): InstanceInfo[] {
    const listed = this.registry.catalog.byApp.get(this.#app)?.pages().flat() ?? [];
    return listed.filter(({ id }) => this.#isLeased(id));
  }

  #isLeased(id: string): boolean {
    return this.registry.leaseOf(this.#app, id) !== undefined;
  }
}

function addressOf(info: InstanceInfo): string {
  return `${info.ipAddr} ${info.portEnabled ? info.port : info.securePort}`;
}

function saysTheSame(a: InstanceInfo, b: InstanceInfo): boolean {
  const timeless = { lease: undefined, lastUpdatedTimestamp: 0, lastDirtyTimestamp: 0 };
  return isDeepStrictEqual({ ...a, ...timeless }, { ...b, ...timeless });
}
