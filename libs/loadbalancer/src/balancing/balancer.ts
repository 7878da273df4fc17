import { AsyncResource } from 'node:async_hooks';
import {
  type DiscoveryClient,
  IdleCache,
  type Live,
  type Log,
  type ServiceQuery,
  type ServiceState,
  withoutOtherDomain,
} from 'nest-cloud-kubernetes/core/internal';
import { openTelemetry, untraced } from 'nest-cloud-kubernetes/runtime/internal';
import { of, type Subscription } from 'rxjs';
import { policyFor } from '../policy.js';
import type { LoadBalancerSettings } from '../settings.js';
import { BalancedService } from './balanced-service.js';
import { type Ping, tcpPing } from './tcp-ping.js';

/** What is to be called. Make it once and keep it: finding its service is then one look-up in a map. */
export interface Target {
  readonly key: string;
  readonly query: ServiceQuery;
  /** Stands in for discovery. */
  readonly fixed?: ServiceState;
}

export function targetOf(query: ServiceQuery): Target {
  const { scheme, port } = query;
  const name = withoutOtherDomain(query.serviceId);
  // The length keeps keys apart whatever the names hold.
  return { key: `${scheme} ${name.length} ${name} ${typeof port} ${port}`, query };
}

/** Every service that is being called, each opened at its first call and closed when it has long been idle. */
export class Balancer {
  readonly #services = new IdleCache<BalancedService>();
  readonly #reloads: Subscription;
  /** The boot's context, for watches and pings. They serve all callers, and belong in the trace of none. */
  readonly #background = new AsyncResource('LoadBalancer');
  readonly #tracing = openTelemetry();
  readonly #ping: Ping = (...args) =>
    this.#background.runInAsyncScope(() => untraced(this.#tracing, () => tcpPing(...args)));
  #closed = false;

  constructor(
    readonly discovery: DiscoveryClient,
    readonly settings: Live<LoadBalancerSettings>,
    private readonly log: Log,
  ) {
    this.#reloads = settings.changes.subscribe((value) => {
      for (const service of this.services()) service.configure(policyFor(service.query.serviceId, value));
    });
  }

  /** Ask for each call instead of keeping the answer, which may be closed once it is idle. */
  service(target: Target): BalancedService {
    return this.#services.get(target.key) ?? this.#background.runInAsyncScope(() => this.#open(target));
  }

  /** The service, once discovery has answered for it. */
  async knownService(target: Target): Promise<BalancedService> {
    const service = this.service(target);
    if (!service.known) await new Promise<void>((resolve) => service.whenKnown(resolve));
    return service;
  }

  services(): BalancedService[] {
    return this.#services.values();
  }

  close(): void {
    this.#closed = true;
    this.#reloads.unsubscribe();
    this.#services.close();
  }

  #open({ key, query, fixed }: Target): BalancedService {
    const service = new BalancedService(query, policyFor(query.serviceId, this.settings.value), this.log, this.#ping);
    if (this.#closed) {
      service.close();
      return service;
    }
    this.#services.add(key, service);
    service.follow(fixed ? of(fixed) : this.discovery.watchState(query), () => this.#services.noteVacant(key));
    return service;
  }
}
