import type { Observable } from 'rxjs';
import type { HostClaim } from './discovery-backend.js';
import type { ServiceInstance } from './service-instance.js';
import type { ServiceQuery, ServiceState } from './service-state.js';

export interface FollowedService {
  readonly query: ServiceQuery;
  readonly state: ServiceState;
}

/** Finds services. The first backend that has instances of a service answers for it. */
export abstract class DiscoveryClient {
  /** The names of the backends, in the order in which they are asked. */
  abstract readonly backends: readonly string[];

  /** The sorted names of all services, or of those that one backend knows. */
  abstract getServices(backend?: string): Promise<readonly string[]>;

  /** An empty list for an unknown service. Rejects only when nothing is known and a backend cannot find out. */
  abstract getInstances(serviceId: string): Promise<readonly ServiceInstance[]>;

  /** The whole list: the current one, then one for each change. It outlasts outages, and completes at shutdown. */
  abstract watch(serviceId: string): Observable<readonly ServiceInstance[]>;

  /** As `getInstances`, with whether the list is stale or why it is empty. A failed look-up is a state here. */
  abstract getState(query: string | ServiceQuery): Promise<ServiceState>;

  /** As `watch`, for states. When the state is already known, it is emitted during `subscribe`. */
  abstract watchState(query: string | ServiceQuery): Observable<ServiceState>;

  /** Whether a URL's host stands for a service or for an outside host. */
  abstract claims(host: string): HostClaim;

  /** The services that this app is following now. */
  abstract followed(): FollowedService[];
}
