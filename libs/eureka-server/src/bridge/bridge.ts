import {
  type DiscoveryClient,
  type Log,
  messageOf,
  NestCloudError,
  quote,
  type ServiceState,
  TimeSlice,
} from 'nest-cloud-kubernetes/core/internal';
import { repeat } from 'nest-cloud-kubernetes/eureka/internal';
import type { Subscription } from 'rxjs';
import type { Registry } from '../registry/registry.js';
import type { ServerSettings } from '../settings.js';
import { SOURCE } from './bridged-record.js';
import { BridgedService } from './bridged-service.js';

interface Followed {
  readonly service: BridgedService;
  readonly subscription: Subscription;
}

/** Lists the Services that `DiscoveryClient` finds in Kubernetes as applications. An outage leaves them as they were. */
export class Bridge {
  failure: string | undefined;
  /** By the Service's name, which is in lower case. */
  readonly #followed = new Map<string, Followed>();
  readonly #outdated = new Set<BridgedService>();

  constructor(
    private readonly discovery: DiscoveryClient,
    private readonly registry: Registry,
    private readonly settings: ServerSettings,
    private readonly log: Log,
  ) {
    if (!discovery.backends.includes(SOURCE)) {
      const message = 'eureka.server.bridge needs discovery in Kubernetes: import DiscoveryModule.forRoot().';
      throw new NestCloudError('MODULE_MISSING', message);
    }
  }

  /** Resolves once each Service that there is now has been looked up. */
  async fill(): Promise<void> {
    await this.#refresh();
    if (this.#followed.size === 0) await this.#explainEmptiness();
    await Promise.all(Array.from(this.#followed.keys(), (name) => this.discovery.getState(name)));
  }

  async keepBridging(signal: AbortSignal): Promise<void> {
    const leases = this.registry.catalog.changes.subscribe(({ app, cause }) => {
      if (cause === 'registered' || cause === 'cancelled' || cause === 'evicted') this.#reconcileSoon(app);
    });
    for (const { service } of this.#followed.values()) service.reconcile();
    await repeat(() => this.#refresh(), this.settings.bridge.refreshInterval, signal);
    leases.unsubscribe();
    for (const { subscription } of this.#followed.values()) subscription.unsubscribe();
  }

  async #refresh(): Promise<boolean> {
    try {
      const names = new Set(await this.discovery.getServices(SOURCE));
      for (const [name, followed] of this.#followed) if (!names.has(name)) this.#drop(name, followed);
      const slice = new TimeSlice();
      for (const name of names) {
        if (this.#followed.has(name)) continue;
        this.#follow(name);
        if (slice.isSpent) await slice.next();
      }
      this.failure = undefined;
    } catch (error) {
      this.failure = messageOf(error);
      this.log.warn(`The bridge cannot list Services, and keeps those that it has: ${this.failure}`);
    }
    return this.failure === undefined;
  }

  /** Only a look-up says that Kubernetes is switched off, and any name will do. */
  async #explainEmptiness(): Promise<void> {
    const { absence } = await this.discovery.getState(SOURCE);
    if (absence?.reason === 'switched-off') this.log.warn(`The bridge lists nothing. ${absence.message}`);
  }

  #follow(name: string): void {
    const service = new BridgedService(name, this.registry, this.settings.limits.metadata);
    const subscription = this.discovery.watchState(name).subscribe((state: ServiceState) => {
      if (state.absence?.reason === 'lookup-failed' && state.backend === SOURCE)
        this.log.warn(`The bridge cannot look up ${quote(name)}: ${state.absence.message}`);
      // Another backend answers only when Kubernetes has no pods, and Eureka's answer would be our own echo.
      else service.update(state.backend === SOURCE ? state.instances : []);
    });
    this.#followed.set(name, { service, subscription });
  }

  #drop(name: string, { service, subscription }: Followed): void {
    subscription.unsubscribe();
    service.update([]);
    this.#followed.delete(name);
  }

  /** Once for a whole batch of registrations. */
  #reconcileSoon(app: string): void {
    const service = this.#followed.get(app.toLowerCase())?.service;
    if (!service || this.#outdated.has(service)) return;
    this.#outdated.add(service);
    queueMicrotask(() => {
      this.#outdated.delete(service);
      service.reconcile();
    });
  }
}
