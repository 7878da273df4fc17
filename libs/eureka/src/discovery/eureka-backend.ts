import { isIP } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import {
  absent,
  type DiscoveryBackend,
  type HostClaim,
  NestCloudError,
  quote,
  type ServiceInstance,
  type ServiceQuery,
  type ServiceState,
} from 'nest-cloud-kubernetes/core/internal';
import { concat, distinctUntilChanged, firstValueFrom, type Observable, of, scan } from 'rxjs';
import { keyOf } from '../wire/instance-info.js';
import type { RegistryFetcher } from './registry-fetcher.js';
import { toServiceInstance } from './service-instances.js';

export interface BackendOptions {
  readonly onlyUp: boolean;
  /** The zone that this app runs in. */
  readonly zone: string | undefined;
}

/** Answers `DiscoveryClient` from the local copy of the registry. No look-up causes a call. */
export class EurekaBackend implements DiscoveryBackend {
  readonly name = 'eureka';

  constructor(
    private readonly fetcher: RegistryFetcher,
    private readonly options: BackendOptions,
  ) {}

  async getServices(): Promise<readonly string[]> {
    await firstValueFrom(this.#attempts(), { defaultValue: undefined });
    if (!this.fetcher.copy) throw this.#unavailable();
    return this.fetcher.copy.applications;
  }

  follow(query: ServiceQuery): Observable<ServiceState> {
    return this.#attempts().pipe(
      scan<void, ServiceState, undefined>((before) => this.#stateOf(query, before?.instances ?? []), undefined),
      distinctUntilChanged(isSameState),
    );
  }

  claims(host: string): HostClaim {
    return host !== 'localhost' && !isIP(host) && this.fetcher.copy?.named(host) ? 'yes' : 'no';
  }

  /** Starts at once if there has been an attempt already. */
  #attempts(): Observable<void> {
    this.fetcher.start();
    const { copy, failure, attempted } = this.fetcher;
    return copy || failure ? concat(of(undefined), attempted) : attempted;
  }

  #stateOf(query: ServiceQuery, before: readonly ServiceInstance[]): ServiceState {
    const { copy, failure } = this.fetcher;
    if (!copy) {
      const error = this.#unavailable();
      return absent('lookup-failed', error.message, error);
    }
    const registered = [...(copy.named(query.serviceId) ?? [])];
    const usable = registered.filter(({ status }) => status === 'UP' || !this.options.onlyUp);
    const found = usable.flatMap((info) => toServiceInstance(info, query) ?? []);
    const hasPresumed = copy.presumed.size > 0 && registered.some(({ app, id }) => copy.presumed.has(keyOf(app, id)));
    const stale = failure !== undefined || hasPresumed;
    if (found.length === 0) return { ...absence(query, registered.length, usable.length), stale };
    return { instances: keepingIdentity(found, before), stale, caller: { zone: this.options.zone } };
  }

  #unavailable(): NestCloudError {
    return new NestCloudError('EUREKA_UNAVAILABLE', this.fetcher.failure ?? 'The application has closed.');
  }
}

function absence({ serviceId }: ServiceQuery, registered: number, up: number): ServiceState {
  const name = quote(serviceId);
  if (registered === 0) return absent('unknown-service', `Eureka has no application or VIP named ${name}.`);
  if (up === 0) return absent('none-ready', `None of the ${registered} instances of ${name} in Eureka is UP.`);
  return absent('no-such-port', `No instance of ${name} in Eureka has a valid host and an enabled port for this call.`);
}

/** Sorted, with one for each id, and with the earlier object for an instance that has not changed. */
function keepingIdentity(found: readonly ServiceInstance[], before: readonly ServiceInstance[]): ServiceInstance[] {
  const earlier = new Map(before.map((instance) => [instance.instanceId, instance]));
  const byId = new Map<string, ServiceInstance>();
  for (const instance of found) {
    const known = earlier.get(instance.instanceId);
    byId.set(instance.instanceId, known && isDeepStrictEqual(known, instance) ? known : instance);
  }
  return [...byId.values()].sort((a, b) => (a.instanceId < b.instanceId ? -1 : 1));
}

function isSameState(a: ServiceState, b: ServiceState): boolean {
  if (a.stale !== b.stale || a.absence?.message !== b.absence?.message) return false;
  return a.instances.length === b.instances.length && a.instances.every((instance, i) => instance === b.instances[i]);
}
