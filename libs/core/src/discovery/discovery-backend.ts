import { type Observable, of } from 'rxjs';
import { absent, type ServiceQuery, type ServiceState } from './service-state.js';

/** Whether a host name stands for a service. With `if-exists` only a look-up can tell. */
export type HostClaim = 'yes' | 'no' | 'if-exists';

/** A source of instances behind `DiscoveryClient`, which validates names, shares subscriptions and ends idle ones. */
export interface DiscoveryBackend {
  readonly name: string;
  getServices(): Promise<readonly string[]>;
  /**
   * Emits the state once it is known, then at each change, until unsubscribed. A failure to find out is a
   * `lookup-failed` state, after which the backend keeps trying. It must settle in a bounded time.
   */
  follow(query: ServiceQuery): Observable<ServiceState>;
  /** Claims hosts that have a dot, which would otherwise count as outside hosts. It must do no I/O. */
  claims?(host: string): HostClaim;
}

/** The name of the backend that reads the API server, for `getServices(backend)` and in `ServiceState.backend`. */
export const KUBERNETES_BACKEND = 'kubernetes';

/** Stands where a backend would, so that a failed call can say why nothing was found. */
export function switchedOffBackend(name: string, why: string): DiscoveryBackend {
  const state = absent('switched-off', why);
  return { name, getServices: async () => [], follow: () => of(state) };
}

/** The backends of `DiscoveryModule`, in order. They are asked first. */
export abstract class PlatformBackends {
  /** The current ones at once, then new ones whenever the settings change. */
  abstract readonly backends: Observable<readonly DiscoveryBackend[]>;
}

/** The backends of a registry's module, such as Eureka's. */
export abstract class RegistryBackends {
  abstract readonly backends: readonly DiscoveryBackend[];
  /** Says why it has none. It is asked only if no other module has any, so an idle registry changes no other answer. */
  abstract readonly switchedOff: DiscoveryBackend;
}
