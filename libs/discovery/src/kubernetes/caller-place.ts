import type { Log, ServiceInstance, ServiceState } from 'nest-cloud-kubernetes/core/internal';
import type { Pod } from 'nest-cloud-kubernetes/kubernetes/internal';
import type { Listener } from './grouped-watch.js';

const ASK_AGAIN_AFTER_MS = 600_000;

/** Where this process runs. Kubernetes tells a pod its node, but not its zone. */
export class CallerPlace {
  current: ServiceState['caller'];
  /** Those whose state was made while the zone was unknown, and would be better with it. */
  readonly #waiting = new Set<Listener>();
  #askedAt = -Infinity;
  #hasSeenHints = false;

  constructor(
    private readonly pod: Pod,
    private readonly log: Log,
  ) {
    this.current = pod.inside ? { nodeName: pod.details.nodeName } : undefined;
  }

  /** An instance on the same node shows the zone for free. The API server is asked only once zones could matter. */
  learnFrom(instances: readonly ServiceInstance[], listener: Listener): void {
    if (!this.current || this.current.zone) return;
    const { nodeName } = this.current;
    const zone = instances.find((instance) => nodeName && instance.nodeName === nodeName)?.zone;
    if (zone) return this.#settle(zone);
    if (instances.every((instance) => instance.zone === instances[0]?.zone)) return;
    this.#waiting.add(listener);
    this.#hasSeenHints ||= instances.some(({ hints }) => hints?.zones.length);
    if (performance.now() - this.#askedAt > ASK_AGAIN_AFTER_MS) void this.#ask();
  }

  forget(listener: Listener): void {
    this.#waiting.delete(listener);
  }

  async #ask(): Promise<void> {
    this.#askedAt = performance.now();
    const zone = await this.pod.zone();
    if (zone) return this.#settle(zone);
    if (!this.#hasSeenHints || this.current?.zone) return;
    this.log.warn(
      "A Service asks callers to stay in their zone, but this pod's zone is unknown. Unless nest.cloud.loadbalancer.zone is set, calls go to all zones. Set it, or grant get on nodes.",
    );
  }

  #settle(zone: string): void {
    this.current = { nodeName: this.current?.nodeName, zone };
    for (const listener of this.#waiting) listener.changed();
    this.#waiting.clear();
  }
}
