import type { ServiceInstance } from 'nest-cloud-kubernetes/core';
import { Endpoint } from './endpoint.js';

/** Keeps one `Endpoint` for each listed instance, and its record with it, from one list to the next. */
export class Roster {
  listed: readonly Endpoint[] = [];
  #byId = new Map<string, Endpoint>();
  #leaving: Endpoint[] = [];

  /** Those that are no longer listed but still have calls in flight. */
  get draining(): readonly Endpoint[] {
    return this.#leaving.filter(({ inFlight }) => inFlight > 0);
  }

  /** Returns whether any instance is new. */
  update(instances: readonly ServiceInstance[]): boolean {
    const former = this.#byId;
    let hasNewcomers = false;
    this.#byId = new Map();
    for (const instance of instances) {
      let endpoint = former.get(instance.instanceId);
      if (endpoint?.instance.uri === instance.uri) {
        endpoint.instance = instance;
        former.delete(instance.instanceId);
      } else {
        endpoint = new Endpoint(instance);
        hasNewcomers = true;
      }
      this.#byId.set(instance.instanceId, endpoint);
    }
    this.listed = [...this.#byId.values()];
    this.#leaving = [...this.draining, ...former.values()];
    for (const endpoint of former.values()) endpoint.leave();
    return hasNewcomers;
  }
}
