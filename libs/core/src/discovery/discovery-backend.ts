import type { Observable } from 'rxjs';
import type { ServiceQuery, ServiceState } from './service-state.js';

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

/** The backends of `DiscoveryModule`, in order. They are asked first. */
export abstract class PlatformBackends {
  /** The current ones at once, then new ones whenever the settings change. */
  abstract readonly backends: Observable<readonly DiscoveryBackend[]>;
}

/** The backends of a registry's module, such as Eureka's. */
export abstract class RegistryBackends {
  abstract readonly backends: readonly DiscoveryBackend[];
}
